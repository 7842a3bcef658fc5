// The small parts that the graph and its lists share.
import { bar, html, withAttributes } from "./dom.js";
import { amount, duration, percent } from "./format.js";

/** @import { Figures, Step, View } from "./graph-data.js" */

const idle = { in: 0, out: 0, share: 0, waiting: 0, perEvent: 0 };

/**
 * @param {Step} plugin
 * @param {View} view
 * @returns {Figures}
 */
export const figuresOf = (plugin, view) => view.figures.get(plugin.id) ?? idle;

/**
 * Gives a rate, or several that differ with arrows between.
 * @param {...number} rates
 */
export const rate = (...rates) => html("span", "rate", `${[...new Set(rates.map(amount))].join(" → ")}/s`);

/** @param {Figures} figures */
export const timeBar = ({ share, waiting }) => bar(["first", share - waiting], ["warm", waiting]);

/** @param {Figures} figures */
export function cost({ in: arriving, share, perEvent }) {
  const label = html("small", "cost", arriving > 0 ? `${percent(share)} · ${duration(perEvent)}` : percent(share));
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
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/**
 * Joins the names whose value is true.
 * @param {Record<string, unknown>} classes
 */
export const classNames = (classes) => Object.keys(classes).filter((name) => classes[name]).join(" ");
