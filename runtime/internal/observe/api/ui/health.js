// The top of the page: a pipeline's problems, what has happened to the process, and the bottleneck.
import { byId, html, svg, withAttributes } from "./dom.js";
import { counted, headline, moment, tone } from "./format.js";
import { update } from "./update.js";

/** @import { Pipeline, Problem, State, Status } from "./state.js" */

/** Each status has words and a shape, for those who cannot tell its colour. */
const looks = {
  green: { tone: "good", words: "Healthy", shape: "M8 .5a7.5 7.5 0 1 0 0 15a7.5 7.5 0 1 0 0-15", sign: "M4.6 8.3l2.3 2.3l4.5-4.9" },
  yellow: { tone: "busy", words: "Needs attention", shape: "M8 .4L16 15H0Z", sign: "M8 6v3.6M8 12.4v.1" },
  red: { tone: "bad", words: "Blocked", shape: "M4.9.5h6.2l4.4 4.4v6.2l-4.4 4.4H4.9L.5 11.1V4.9Z", sign: "M5.3 5.3l5.4 5.4M10.7 5.3l-5.4 5.4" },
};

/** The start of the process that this page first saw. */
let firstStart = "";

/** @param {Status} status */
function icon(status) {
  const { tone, shape, sign } = looks[status];
  return svg("svg", { class: `status-icon ${tone}`, viewBox: "0 0 16 16", "aria-hidden": "true" },
    svg("path", { d: shape }), svg("path", { d: sign, class: "sign" }));
}

/** @param {Pipeline} pipeline */
export function statusMark({ status }) {
  const { tone, words } = looks[status];
  return withAttributes(html("span", `status-mark ${tone}`, icon(status), html("span", "", words)), { "data-status": status });
}

/** @param {string} text */
const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/**
 * @param {Problem} problem
 * @param {Pipeline} shown
 */
function placeOf({ pipeline, plugin }, shown) {
  if (pipeline === "") return "The process";
  if (pipeline === shown.name) return plugin || pipeline;
  return plugin ? `${pipeline}.${plugin}` : pipeline;
}

/**
 * @param {Problem} problem
 * @param {Pipeline} shown
 * @param {string} now
 */
function problemItem(problem, shown, now) {
  const details = [["Since", moment(problem.since, now), "since"]];
  if (problem.lost && problem.unit) details.push(["Lost", `${counted(problem.lost, problem.unit)}, the last at ${moment(problem.last, now)}`, "loss"]);
  if (problem.cause) details.push(["Cause", problem.cause, "cause"]);
  details.push(["What to do", `${capitalized(problem.advice)}.`, "advice"]);
  const title = html("h3", "", icon(problem.status),
    html("span", "", html("bdi", "", placeOf(problem, shown)), `: ${problem.summary}`), html("code", "", problem.code));
  const list = html("dl", "", ...details.flatMap(([term, text, className]) => [html("dt", "", term), html("dd", className, text)]));
  return withAttributes(html("li", looks[problem.status].tone, title, list), { "data-key": JSON.stringify([problem.pipeline, problem.plugin, problem.code]) });
}

/**
 * Those of a pipeline that a reload has removed have no tab, so they show in every one.
 * @param {Pipeline} shown
 * @param {State} state
 */
function problemsFor(shown, state) {
  return state.problems.filter(({ pipeline }) => pipeline === shown.name || !state.pipelines.some(({ name }) => name === pipeline));
}

/** @param {State} state */
function lifeOf(state) {
  firstStart ||= state.started;
  const events = [`${state.started === firstStart ? "Started" : "Restarted"} at ${moment(state.started, state.now)}`];
  if (state.reloaded) events.push(`Reloaded at ${moment(state.reloaded, state.now)}`);
  return html("p", "life", ...events.map((text) => html("span", "", text)));
}

/** @param {State} state */
function stopCard(state) {
  const isOver = state.pipelines.every((pipeline) => pipeline.finished);
  const card = html("div", "card first",
    html("h2", "", isOver ? "Shut down" : "Shutting down"),
    html("p", "", isOver ? "Every pipeline has finished. This page goes on when the process is back." : "The inputs have stopped, and the pipelines deliver what they still hold."));
  return withAttributes(card, { id: "stop", "data-key": "stop", role: "status" });
}

/**
 * @param {Pipeline} pipeline
 * @param {State} state
 */
function statusCard(pipeline, state) {
  const problems = problemsFor(pipeline, state);
  const status = pipeline.status === "green" && problems.length > 0 ? "yellow" : pipeline.status;
  const { tone, words } = looks[status];
  const title = problems.length > 0 ? `${words}: ${counted(problems.length, "problems")}` : words;
  const card = html("div", `card ${tone}`,
    html("div", "heading", html("h2", "", icon(status), withAttributes(html("span", "", title), { role: "status" })), lifeOf(state)),
    html("ul", "problems", ...problems.map((problem) => problemItem(problem, pipeline, state.now))));
  return withAttributes(card, { id: "status", "data-key": "status", "data-status": status });
}

/** @param {Pipeline} pipeline */
function verdictCard({ status, diagnosis, down }) {
  const plugin = diagnosis.verdict === "output_down" ? new Intl.ListFormat("en").format(new Set([diagnosis.plugin, ...down])) : diagnosis.plugin;
  // Keeping up is nothing to be glad of while there are problems.
  const shade = status !== "green" && tone(diagnosis) === "good" ? "plain" : tone(diagnosis);
  const card = html("div", `card ${shade}`,
    html("h2", "", headline({ ...diagnosis, plugin }), html("code", "", diagnosis.verdict)),
    html("p", "evidence", diagnosis.evidence),
    html("p", "advice", diagnosis.advice));
  return withAttributes(card, { id: "verdict", "data-key": "verdict" });
}

/**
 * @param {Pipeline} pipeline
 * @param {State} state
 */
export function drawHealth(pipeline, state) {
  update(byId("health"), ...(state.stopping ? [stopCard(state)] : []), statusCard(pipeline, state), verdictCard(pipeline));
}
