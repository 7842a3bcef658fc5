import { drawChart, roundTop } from "./chart.js";
import { byId, html } from "./dom.js";
import { amount, percent } from "./format.js";
import { update } from "./update.js";

export function drawFigures(p) {
  update(byId("figures"), ...[
    ["In", amount(p.in), "events a second"],
    ["Out", amount(p.out), "events a second"],
    ["Workers busy", percent(p.busy), p.workers === 1 ? "1 worker" : `${p.workers} workers`],
    ["Queue", percent(p.queue.fill), `${amount(p.queue.events)} events, ${p.queue.type}`],
    ["Dead letters", amount(p.letters), "held"],
  ].map(([title, figure, unit]) => html("div", "card", html("small", "", title), html("b", "", figure), html("small", "", unit))));
  const { history } = p, highest = Math.max(...history.flatMap((point) => [point.in, point.out]), 1);
  update(byId("throughput-keys"), html("i", "key first"), "in ", html("i", "key second"), "out");
  drawChart(byId("throughput"), history, [["in", "first"], ["out", "second"]], roundTop(highest), amount);
  drawChart(byId("backpressure"), history, [["busy", "first"], ["backpressure", "warm"]], 1, percent);
}
