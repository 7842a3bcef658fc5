// The small parts that the graph and its lists share.
import { bar, html, withAttributes } from "./dom.js";
import { amount, duration, percent } from "./format.js";

/** @import { Figures, Step, View } from "./graph_data.js" */

const idle = { in: 0, out: 0, share: 0, waiting: 0, perEvent: 0 };

/**
 * @param {Step} plugin
 * @param {View} view
 * @returns {Figures}
 */
export const figuresOf = (plugin, view) => view.figures.get(plugin.id) ?? idle;

/**
 * Gives a rate, and the rate that leaves if the difference is more than batches under way would make.
 * @param {number} arriving
 */
export function rate(arriving, leaving = arriving) {
  const differs = Math.abs(arriving - leaving) > arriving / 100;
  return html("span", "rate", differs ? `${amount(arriving)} → ${amount(leaving)}/s` : `${amount(arriving)}/s`);
}

const smallShare = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 1 });

/**
 * Most filters of a large pipeline take less than a hundredth of the time.
 * @param {number} share
 */
export function timeShare(share) {
  if (share === 0 || share >= 0.01) return percent(share);
  return share < 0.001 ? "<0.1%" : smallShare.format(share);
}

/** @type {Record<string, string>} What is said of a blamed plugin, by its tone. */
export const blames = { good: "sets the pace", busy: "bottleneck", bad: "cannot deliver" };

/** @param {Figures} figures */
export const timeBar = ({ share, waiting }) => bar(["first", share - waiting], ["warm", waiting]);

/** @param {Figures} figures */
export function cost({ in: arriving, share, perEvent }) {
  const label = html("small", "cost", arriving > 0 ? `${timeShare(share)} · ${duration(perEvent)}` : timeShare(share));
  return withAttributes(label, { title: "Share of the workers' time, and time for each event" });
}

/** @param {Step} step */
export function place({ file = "", line }) {
  const label = html("small", "place", html("bdi", "", file.split(/[/\\]/).at(-1) ?? ""), `:${line}`);
  return withAttributes(label, { title: `${file}:${line}` });
}

/**
 * Each quoted text is isolated, so that one that runs right to left cannot move the operators around it.
 * @param {string} keyword
 * @param {string} text
 */
export function condition(keyword, text) {
  const pieces = text.replaceAll(/\n\s+/g, "\n  ").split(/("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')/);
  const code = html("code", "", ...pieces.map((piece, i) => (i % 2 === 1 ? html("bdi", "", piece) : piece)));
  return html("span", "condition", html("small", "", keyword), " ", code);
}

/**
 * Joins the names whose value is true.
 * @param {Record<string, unknown>} classes
 */
export const classNames = (classes) => Object.keys(classes).filter((name) => classes[name]).join(" ");
