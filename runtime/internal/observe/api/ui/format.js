/** @import { Diagnosis } from "./state.js" */

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const fraction = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });

/** @param {number} n */
export const amount = (n) => (n < 1 ? fraction : compact).format(n);

/**
 * @param {number} n
 * @param {string} plural is a noun that ends in s
 */
export const counted = (n, plural) => `${n.toLocaleString("en")} ${n === 1 ? plural.slice(0, -1) : plural}`;

/** @param {number} share */
export const percent = (share) => `${Math.round(100 * Math.min(share, 1))}%`;

/** @type {[number, string][]} */
const units = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"], [1e-3, "ms"], [1e-6, "µs"]];

/** @param {number} seconds */
export function duration(seconds) {
  const [size, name] = units.find(([size]) => seconds >= size) ?? [1e-9, "ns"];
  return `${Number((seconds / size).toPrecision(size >= 1 ? 2 : 3))} ${name}`;
}

/**
 * Gives a time on the reader's clock, with its date unless that is today.
 * @param {string} time
 */
export function clock(time) {
  const then = new Date(time);
  const isToday = then.toDateString() === new Date().toDateString();
  return then.toLocaleString("en-GB", { dateStyle: isToday ? undefined : "medium", timeStyle: "medium" });
}

/**
 * Gives a time, and its age by the process's clock.
 * @param {string} time
 * @param {string} now
 */
export function moment(time, now) {
  const age = Math.floor((Date.parse(now) - Date.parse(time)) / 1000);
  return `${clock(time)} (${age < 1 ? "just now" : `${duration(age)} ago`})`;
}

/** @type {Record<string, [string, (plugin: string) => string]>} */
const verdicts = {
  input_limited: ["good", () => "Keeping up with its input"],
  filter_cpu: ["busy", (plugin) => `Limited by CPU time in ${plugin}`],
  filter_blocked: ["busy", (plugin) => `Waiting in ${plugin}`],
  output_slow: ["busy", (plugin) => `Held back by ${plugin}`],
  output_down: ["bad", (plugin) => `${plugin} cannot deliver`],
  single_worker: ["busy", (plugin) => `Only one worker at a time gets through ${plugin}`],
};

/** @param {Diagnosis} diagnosis */
export const tone = (diagnosis) => verdicts[diagnosis.verdict][0];

/** @param {Diagnosis} diagnosis */
export const headline = (diagnosis) => verdicts[diagnosis.verdict][1](diagnosis.plugin);
