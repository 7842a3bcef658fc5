import { svg } from "./dom.js";
import { update } from "./update.js";

/** @import { Point, Rates } from "./state.js" */

const margin = { left: 42, above: 6, below: 20 };
const longestAge = 120;

/**
 * Rounds up to a value whose half is round too.
 * @param {number} value
 */
export function roundTop(value) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return unit * ([1, 2, 3, 4, 6, 8].find((factor) => factor * unit >= value) ?? 10);
}

/**
 * Draws a line for some members of the points, from 0 to top.
 * @param {Element} chart
 * @param {Point[]} points
 * @param {{ member: keyof Rates, style: string }[]} lines
 * @param {number} top
 * @param {(value: number) => string} label
 */
export function drawChart(chart, points, lines, top, label) {
  const { width, height } = chart.getBoundingClientRect();
  const { left, above, below } = margin;
  const span = Math.min(longestAge, 30 * Math.ceil(points[0]?.age / 30 || 1));
  const x = (/** @type {number} */ age) => width - (width - left) * age / span;
  const y = (/** @type {number} */ value) => above + (height - above - below) * (1 - Math.min(value / top, 1));
  const parts = [0, top / 2, top].flatMap((value) => [
    svg("line", { x1: left, x2: width, y1: y(value), y2: y(value) }),
    svg("text", { x: left - 8, y: y(value) + 4, "text-anchor": "end" }, label(value)),
  ]);
  parts.push(svg("text", { x: left, y: height - 2 }, `${span} s ago`));
  parts.push(svg("text", { x: width, y: height - 2, "text-anchor": "end" }, "now"));
  for (const { member, style } of points.length > 0 ? lines : []) {
    const corners = points.map((point) => `${x(point.age)},${y(point[member])}`).join(" ");
    const floor = `${x(points[points.length - 1].age)},${y(0)} ${x(points[0].age)},${y(0)}`;
    if (style.includes("shaded")) parts.push(svg("polygon", { class: style, points: `${corners} ${floor}`, "data-key": `under ${member}` }));
    parts.push(svg("polyline", { class: style, points: corners, "data-key": member }));
  }
  update(chart, ...parts);
}
