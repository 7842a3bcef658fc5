// Asks for the process's state each second, and has each panel draw the chosen pipeline.
import { allowAskingForToken, ask, TokenRefused } from "./connection.js";
import { byId, html, withAttributes } from "./dom.js";
import { drawFigures } from "./figures.js";
import { duration } from "./format.js";
import { drawGraph } from "./graph.js";
import { drawHealth, statusMark } from "./health.js";
import { drawLetters } from "./letters.js";
import { drawTap } from "./tap.js";
import { update } from "./update.js";

/** @import { Pipeline, State } from "./state.js" */

const period = 1000;
const shortestRest = 250;

/** @type {State | null} */
let state = null;

/** @param {Pipeline} pipeline */
const linkTo = (pipeline) => `#${encodeURIComponent(pipeline.name)}`;

/**
 * @param {Pipeline[]} pipelines
 * @param {Pipeline} shown
 */
function drawTabs(pipelines, shown) {
  update(byId("pipelines"), ...pipelines.map((pipeline) => withAttributes(
    html("a", "", statusMark(pipeline), html("bdi", "", pipeline.name)),
    { "data-key": pipeline.name, href: linkTo(pipeline), title: pipeline.name, "aria-current": pipeline === shown ? "page" : "false" },
  )));
}

async function draw() {
  const pipeline = state?.pipelines.find((p) => linkTo(p) === location.hash) ?? state?.pipelines[0];
  if (!state || !pipeline) return;
  update(byId("node"), `${state.host} · v${state.version} · up ${duration(state.uptime)}`);
  drawTabs(state.pipelines, pipeline);
  drawHealth(pipeline, state);
  drawFigures(pipeline);
  await Promise.all([drawGraph(pipeline), drawTap(pipeline), drawLetters(pipeline)]);
}

/** @param {unknown} error is null after a good answer */
function drawConnection(error) {
  const isRefused = error instanceof TokenRefused;
  let text = "";
  if (isRefused) text = "wasmpipe does not accept this page's token. What is shown is out of date.";
  else if (error instanceof Error) text = `No answer from wasmpipe (${error.message}); trying again. What is shown is out of date.`;
  update(byId("connection"), ...(text ? [text] : []));
  byId("sign-in").hidden = !isRefused;
  document.body.classList.toggle("lost", error !== null);
}

async function refresh() {
  const began = performance.now();
  if (!document.hidden || !state) {
    try {
      state = JSON.parse(await ask("/ui/state"));
      await draw();
      drawConnection(null);
    } catch (error) {
      drawConnection(error);
    }
  }
  // The time of drawing counts, since a process that stops waits only a little over a period for the next request.
  setTimeout(refresh, Math.max(period - (performance.now() - began), shortestRest));
}

byId("sign-in").addEventListener("click", allowAskingForToken);
for (const event of ["hashchange", "resize"]) window.addEventListener(event, () => draw().catch(drawConnection));
refresh();
