// The tap's panel: starts and pauses it, and says what it is doing.
import { ask } from "./connection.js";
import { byId, html, withAttributes } from "./dom.js";
import { tapEntry } from "./tap_entry.js";
import { addEntry, clearFeed, feed } from "./tap_feed.js";
import { readTap } from "./tap_reader.js";
import { choose, chosenStage, isChoiceRemoved, offer, onPick, selector, stageWithID } from "./tap_selector.js";
import { update } from "./update.js";

/** @import { Choices, Sample, Stage } from "./events_answers.js" */
/** @import { Pipeline } from "./state.js" */

const invitation = "Start the tap to see live events, and what each filter changes.";

const toggle = withAttributes(html("button", "", "Start"), { id: "tap-toggle" });
const status = withAttributes(html("p", "", invitation), { id: "tap-status", role: "status" });
byId("tap").append(html("h2", "", "Tap", html("span", "controls", selector, toggle)), status, feed);

/** The pipeline whose blocks the selector has. */
let shown = { name: "", generation: "" };

/** @type {(() => void) | null} */
let closeTap = null;

/**
 * @param {string} text
 * @param {string} className
 */
function drawStatus(text, className = "") {
  update(status, text);
  status.className = className;
  toggle.textContent = closeTap ? "Pause" : "Start";
  toggle.disabled = isChoiceRemoved();
}

function stop() {
  closeTap?.();
  closeTap = null;
}

/** @param {string} why */
function end(why) {
  stop();
  drawStatus(`The tap has ended: ${why}.`, "ended");
}

function pause() {
  stop();
  drawStatus("Paused.");
}

/** @param {Sample[]} samples */
function show(samples) {
  for (const sample of samples) addEntry(tapEntry(sample));
  drawStatus(`Watching ${chosenStage()?.id ?? "every filter"}, up to one event a second.`);
}

function start() {
  stop();
  closeTap = readTap({ pipeline: shown.name, key: chosenStage()?.key ?? "" }, show, end);
  drawStatus("Starting.");
}

/** @param {Stage | null} stage */
function tapStage(stage) {
  if (stage?.key !== chosenStage()?.key) clearFeed();
  choose(stage);
  start();
}

/**
 * Taps a filter or output of the shown pipeline, and brings the tap into view.
 * @param {string} id
 */
export function tapPlugin(id) {
  tapStage(stageWithID(id) ?? null);
  toggle.focus({ preventScroll: true });
  byId("tap").scrollIntoView({ block: "center" });
}

/** @param {Choices} choices */
function showOtherPipeline({ stages, pipelines }) {
  stop();
  clearFeed();
  choose(null);
  offer(stages);
  if (shown.name && !pipelines.includes(shown.name)) drawStatus(`A reload removed the pipeline ${shown.name}, and any tap on it has ended.`, "ended");
  else drawStatus(invitation);
}

/** @param {Choices} choices */
function followReload({ stages }) {
  const before = chosenStage();
  const wasRemoved = isChoiceRemoved();
  offer(stages);
  const after = chosenStage();
  if (isChoiceRemoved()) {
    end(`a reload removed ${after?.id}, which it watched`);
    return;
  }
  if (wasRemoved) pause();
  if (before?.id !== after?.id) addEntry(html("p", "notice", `A reload renamed ${before?.id} to ${after?.id}. It is the same block.`));
  else if (!after && feed.hasChildNodes()) addEntry(html("p", "notice", "The pipeline changed here. Older events have the ids of their time."));
}

let requests = 0;

/** @param {Pipeline} pipeline */
export async function drawTap({ name }) {
  const request = ++requests;
  /** @type {Choices | null} */
  const choices = JSON.parse(await ask("/ui/tap/choices", { pipeline: name, generation: name === shown.name ? shown.generation : "" }));
  if (!choices || request !== requests) return;
  if (name === shown.name) followReload(choices);
  else showOtherPipeline(choices);
  shown = { name, generation: choices.generation };
}

toggle.addEventListener("click", () => (closeTap ? pause() : start()));
onPick(tapStage);
