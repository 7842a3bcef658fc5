import { bar, byId, html, svg } from "./dom.js";
import { amount, duration, percent, tone } from "./format.js";
import { tapPlugin } from "./tap.js";

const boxHeight = 112, rowGap = 14, columnGap = 48, narrowest = 128, widest = 180;

/** Puts each vertex a column after its last source. An edge over several columns takes a row in each, so that it crosses no box. */
function arrange({ vertices, edges }) {
  const columns = [], places = new Map(), routes = [];
  const place = (column) => {
    const spot = { column, row: (columns[column] ??= []).length };
    columns[column].push(spot);
    return spot;
  };
  const into = (id) => edges.filter((edge) => edge.to === id).map((edge) => places.get(edge.from));
  for (const { id } of vertices) {
    places.set(id, place(Math.max(-1, ...into(id).map((source) => source.column)) + 1));
  }
  const bypasses = new Map();
  for (const edge of edges) {
    const from = places.get(edge.from), to = places.get(edge.to), route = [from];
    for (let column = from.column + 1; column < to.column; column++) {
      const key = `${edge.from} ${column}`;
      if (!bypasses.has(key)) bypasses.set(key, Object.assign(place(column), { isBypass: true }));
      route.push(bypasses.get(key));
    }
    routes.push([...route, to]);
  }
  return { columns, places, routes };
}

function lay(container, graph, onTap) {
  const { columns, places, routes } = arrange(graph);
  const width = Math.max(narrowest, Math.min(widest, (container.clientWidth - 8 + columnGap) / columns.length - columnGap));
  const heightOf = (spot) => (spot.isBypass ? 8 : boxHeight);
  const heightOfAll = (spots) => spots.reduce((sum, spot) => sum + heightOf(spot) + rowGap, 0);
  const height = Math.max(...columns.map(heightOfAll)) - rowGap;
  const x = (spot) => spot.column * (width + columnGap);
  const y = (spot) => (height + rowGap - heightOfAll(columns[spot.column]) + heightOf(spot)) / 2 + heightOfAll(columns[spot.column].slice(0, spot.row));

  const bend = (x1, y1, x2, y2) => `M${x1},${y1} C${(x1 + x2) / 2},${y1} ${(x1 + x2) / 2},${y2} ${x2},${y2}`;
  const hops = routes.flatMap((route) => route.slice(1).map((to, i) => [route[i], to]));
  const lines = new Set(hops.flatMap(([from, to]) => {
    const start = x(from) + width, middle = start + columnGap / 2, onward = to.isBypass ? ` h${width}` : "";
    // Where several lead to several, they meet in one point instead of crossing.
    const meets = hops.some(([a, b]) => a === from && b !== to) && hops.some(([a, b]) => a !== from && b === to);
    return meets ? [bend(start, y(from), middle, height / 2), bend(middle, height / 2, x(to), y(to)) + onward] : [bend(start, y(from), x(to), y(to)) + onward];
  }));
  const wires = [...lines].map((d) => svg("path", { d }));
  const boxes = graph.vertices.map((vertex) => {
    const box = html("button", "vertex"), spot = places.get(vertex.id);
    Object.assign(box.style, { left: `${x(spot)}px`, top: `${y(spot) - boxHeight / 2}px`, width: `${width}px`, height: `${boxHeight}px` });
    box.disabled = !["filter", "output"].includes(vertex.plugin_type);
    box.addEventListener("click", () => onTap(vertex.id));
    return box;
  });
  const canvas = html("div", "canvas", svg("svg", {}, ...wires), ...boxes);
  Object.assign(canvas.style, { width: `${columns.length * (width + columnGap) - columnGap}px`, height: `${height}px` });
  container.replaceChildren(canvas);
}

function describe(vertex, pipeline) {
  const small = (text) => html("small", "", text);
  if (vertex.type === "if") return [small("first match wins"), html("b", "", "switch")];
  if (vertex.type === "queue") {
    const { type, events, fill } = pipeline.queue;
    return [small(type), html("b", "", "queue"), html("span", "", `${amount(events)} events`), bar([fill > 0.9 ? "warm" : "second", fill]), small(`${percent(fill)} full`)];
  }
  const plugin = pipeline.plugins[vertex.id];
  const kind = [vertex.plugin_type, vertex.config_name !== vertex.id && vertex.config_name, vertex.conditional && "when", plugin.threadsafe === false && "serial"];
  const rates = [...new Set([plugin.in ?? plugin.out, plugin.out].map(amount))];
  const head = [small(kind.filter(Boolean).join(" · ")), html("b", "", vertex.id), html("span", "", `${rates.join(" → ")}/s`)];
  if (vertex.plugin_type === "input") return [...head, bar(["warm", plugin.blocked]), small(`${percent(plugin.blocked)} blocked`)];
  return [...head, timeBar(plugin), small(`${percent(plugin.share)} · ${timePerEvent(plugin)}`)];
}

export const timeBar = (plugin) => bar(["first", plugin.share - plugin.waiting], ["warm", plugin.waiting]);

export const timePerEvent = (plugin) => (plugin.in === 0 ? "no events" : duration(plugin.perEvent));

let laidFor = "";

const container = Object.assign(html("div", ""), { id: "graph" });
byId("flow").append(html("div", "card", html("h2", "", "Pipeline"), container));

export function drawGraph(pipeline) {
  const shape = JSON.stringify([pipeline.graph, container.clientWidth]);
  if (shape !== laidFor) lay(container, pipeline.graph, tapPlugin);
  laidFor = shape;
  container.firstChild.classList.toggle("flowing", pipeline.out > 0);
  container.querySelectorAll(".vertex").forEach((box, i) => {
    const vertex = pipeline.graph.vertices[i];
    box.className = vertex.id === pipeline.diagnosis.plugin ? `vertex blamed ${tone(pipeline.diagnosis)}` : "vertex";
    box.title = vertex.type === "plugin" ? vertex.id : "";
    box.replaceChildren(...describe(vertex, pipeline));
  });
}
