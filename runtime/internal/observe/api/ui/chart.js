import { svg } from "./dom.js";

const left = 42, above = 6, below = 20, longestAge = 120;

/** Rounds up to a value whose half is round too. */
export function roundTop(value) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return unit * [1, 2, 3, 4, 6, 8, 10].find((factor) => factor * unit >= value);
}

/** Draws a line for each [member, tone] of the points, from 0 to top, and shades the last. */
export function drawChart(chart, points, lines, top, label) {
  const { width, height } = chart.getBoundingClientRect();
  const span = Math.min(longestAge, 30 * Math.ceil((points[0]?.age ?? 1) / 30));
  const x = (age) => width - (width - left) * age / span;
  const y = (value) => above + (height - above - below) * (1 - Math.min(value / top, 1));
  const parts = [0, top / 2, top].flatMap((value) => [
    svg("line", { x1: left, x2: width, y1: y(value), y2: y(value) }),
    svg("text", { x: left - 8, y: y(value) + 4, "text-anchor": "end" }, label(value)),
  ]);
  parts.push(svg("text", { x: left, y: height - 2 }, `${span} s ago`), svg("text", { x: width, y: height - 2, "text-anchor": "end" }, "now"));
  for (const [member, tone] of points.length ? lines : []) {
    const corners = points.map((point) => `${x(point.age)},${y(point[member])}`).join(" ");
    const floor = `${x(points.at(-1).age)},${y(0)} ${x(points[0].age)},${y(0)}`;
    if (member === lines.at(-1)[0]) parts.push(svg("polygon", { class: tone, points: `${corners} ${floor}` }));
    parts.push(svg("polyline", { class: tone, points: corners }));
  }
  chart.replaceChildren(...parts);
}
