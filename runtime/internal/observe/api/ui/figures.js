// A pipeline's rates, as figures and charts.
import { drawChart, roundTop } from "./chart.js";
import { byId, html, svg, withAttributes } from "./dom.js";
import { amount, counted, percent } from "./format.js";
import { update } from "./update.js";

/** @import { Counts, Pipeline } from "./state.js" */

/** @type {{ member: keyof Counts, title: string, style: string }[]} */
const flows = [
  { member: "in", title: "In", style: "first" },
  { member: "delivered", title: "Delivered", style: "second shaded" },
  { member: "dropped", title: "Dropped", style: "bad dashed" },
  { member: "deadLettered", title: "Dead-lettered", style: "warm dotted" },
];

/**
 * @param {string} key
 * @param {string} title
 * @param {string} figure
 * @param {...string} notes
 */
function figureCard(key, title, figure, ...notes) {
  const card = html("div", "card", html("small", "", title), html("b", "", figure), ...notes.map((note) => html("small", "", note)));
  return withAttributes(card, { "data-key": key });
}

/** @param {Pipeline} pipeline */
function flowCards({ rates, totals, outputs, letters }) {
  const remarks = { in: "", delivered: outputs > 1 ? `, over ${outputs} outputs` : "", dropped: "", deadLettered: `, ${amount(letters)} held` };
  return flows.map(({ member, title }) => figureCard(member, title, amount(rates[member]), "events a second", `${amount(totals[member])} in all${remarks[member]}`));
}

/** @param {Pipeline} pipeline */
function drawThroughput({ history }) {
  const highest = Math.max(...history.flatMap((point) => flows.map(({ member }) => point[member])), 1);
  update(byId("throughput-keys"), ...flows.map(({ title, style }) => html("span", "line-key",
    svg("svg", { viewBox: "0 0 18 4", "aria-hidden": "true" }, svg("polyline", { class: style, points: "0,2 18,2" })), title.toLowerCase())));
  // Lines at zero would hide one another, so a loss is drawn only if there is some.
  const lines = flows.filter(({ member }) => member === "in" || member === "delivered" || history.some((point) => point[member] > 0));
  drawChart(byId("throughput"), history, lines, roundTop(highest), amount);
}

/** @param {Pipeline} pipeline */
export function drawFigures(pipeline) {
  const { rates, workers, queue, history } = pipeline;
  update(byId("figures"), ...flowCards(pipeline),
    figureCard("busy", "Workers busy", percent(rates.busy), counted(workers, "workers")),
    figureCard("queue", "Queue", percent(queue.fill), `${counted(queue.events, "events")}, ${queue.type}`));
  drawThroughput(pipeline);
  drawChart(byId("backpressure"), history, [{ member: "busy", style: "first" }, { member: "backpressure", style: "warm shaded" }], 1, percent);
}
