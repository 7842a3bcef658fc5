import { drawChart, roundTop } from "./chart.js";
import { byId, html, update } from "./dom.js";
import { clearTap, drawLetters, isTapping, startTap, stopTap } from "./events.js";
import { amount, duration, headline, percent, tone } from "./format.js";
import { drawGraph, timeBar, timePerEvent } from "./graph.js";

let state = null, shown = "";

const stagesOf = (pipeline) => pipeline.graph.vertices.filter((vertex) => ["filter", "output"].includes(vertex.plugin_type)).map((vertex) => vertex.id);

function tap(plugin) {
  byId("tap-target").value = plugin;
  startTap(plugin ? `${shown}.${plugin}` : shown);
}

function drawTabs() {
  update(byId("pipelines"), ...state.pipelines.map(({ name, diagnosis }) => {
    const link = Object.assign(html("a", tone(diagnosis), name), { href: `#${name}` });
    if (name === shown) link.setAttribute("aria-current", "page");
    return link;
  }));
}

function drawVerdict({ diagnosis }) {
  byId("verdict").className = `card ${tone(diagnosis)}`;
  update(byId("verdict"),
    html("h2", "", headline(diagnosis), html("code", "", diagnosis.verdict)), html("p", "evidence", diagnosis.evidence), html("p", "", diagnosis.advice));
}

function drawFigures(p) {
  update(byId("figures"), ...[
    ["In", amount(p.in), "events a second"],
    ["Out", amount(p.out), "events a second"],
    ["Workers busy", percent(p.busy), p.workers === 1 ? "1 worker" : `${p.workers} workers`],
    ["Queue", percent(p.queue.fill), `${amount(p.queue.events)} events, ${p.queue.type}`],
    ["Dead letters", amount(p.letters), "held"],
  ].map(([title, figure, unit]) => html("div", "card", html("small", "", title), html("b", "", figure), html("small", "", unit))));
}

function drawTimes(pipeline) {
  update(byId("times"), ...stagesOf(pipeline).flatMap((id) => {
    const plugin = pipeline.plugins[id];
    return [html("span", "", id), timeBar(plugin), html("b", "", percent(plugin.share)), html("small", "", timePerEvent(plugin))];
  }));
}

async function draw() {
  const pipeline = state?.pipelines.find(({ name }) => `#${name}` === location.hash) ?? state?.pipelines[0];
  if (!pipeline) return;
  if (shown !== pipeline.name) clearTap();
  shown = pipeline.name;
  drawTabs();
  drawVerdict(pipeline);
  drawFigures(pipeline);
  drawGraph(byId("graph"), pipeline, (plugin) => {
    tap(plugin);
    byId("tap").scrollIntoView({ block: "nearest", behavior: "smooth" });
  });
  const { history } = pipeline, highest = Math.max(...history.flatMap((point) => [point.in, point.out]), 1);
  drawChart(byId("throughput"), history, [["in", "first"], ["out", "second"]], roundTop(highest), amount);
  drawChart(byId("backpressure"), history, [["busy", "first"], ["backpressure", "warm"]], 1, percent);
  drawTimes(pipeline);
  update(byId("tap-target"), new Option("every filter", ""), ...stagesOf(pipeline).map((id) => new Option(id, id)));
  await drawLetters(pipeline);
}

async function refresh() {
  try {
    if (!document.hidden || !state) {
      // By origin, since fetch refuses an address that has the token in it.
      const response = await fetch(`${location.origin}/ui/state`, { signal: AbortSignal.timeout(10_000) });
      if (!response.ok) throw new Error(response.statusText);
      state = await response.json();
      byId("node").textContent = `${state.host} · v${state.version} · up ${duration(state.uptime)}`;
      await draw();
      document.body.className = "";
    }
  } catch (error) {
    byId("node").textContent = `No answer from wasmpipe (${error.message}); trying again`;
    document.body.className = "lost";
  }
  setTimeout(refresh, 1000);
}

byId("tap-toggle").addEventListener("click", () => (isTapping() ? stopTap() : tap(byId("tap-target").value)));
byId("tap-target").addEventListener("change", (event) => tap(event.target.value));
window.addEventListener("hashchange", draw);
window.addEventListener("resize", draw);
refresh();
