// One tapped event: a few lines on what changed, and the rest on request.
import { html } from "./dom.js";
import { exactJSON, exactText, exactValue } from "./events.js";
import { wholeEvent } from "./events_whole.js";
import { counted } from "./format.js";

/** @import { Change, Sample, Step } from "./events_answers.js" */

const mostLines = 8;

/** @param {Change} change */
function changeLine({ field, before, after }) {
  if (!after) return html("div", "change removed", "− ", exactText(field));
  if (!before) return html("div", "change added", "+ ", exactText(field), " ", exactValue(after));
  return html("div", "change changed", "~ ", exactText(field), " ", html("del", "", exactValue(before)), " → ", html("ins", "", exactValue(after)));
}

/**
 * Says what a step did besides changing fields.
 * @param {Step} step
 */
function outcomeOf({ deadLetter, dropped, emitted, tooLarge }) {
  if (deadLetter) return `dead letter: ${deadLetter}`;
  if (dropped) return emitted ? `replaced it with ${emitted}; the first goes on here` : "dropped it";
  if (emitted) return `emitted ${emitted} more`;
  return tooLarge ? "too large to compare" : "";
}

/** @param {Step} step */
const lineCount = (step) => step.changes.length + (outcomeOf(step) ? 1 : 0);

/** @param {Step} step */
function stepRow(step) {
  const outcome = outcomeOf(step);
  const lines = html("div", "", ...step.changes.map(changeLine));
  if (outcome) lines.prepend(html("div", "reason", exactText(outcome)));
  if (lineCount(step) === 0) lines.append(html("small", "", "no change"));
  return html("div", "step", html("b", "", exactText(step.plugin)), lines);
}

/**
 * Keeps the first few lines, and the step that ended the event's way.
 * @param {Step[]} steps
 */
function abridge(steps) {
  const lineTotal = steps.reduce((sum, step) => sum + Math.max(lineCount(step), 1), 0);
  if (lineTotal <= mostLines) return steps;
  const kept = [];
  let room = mostLines;
  for (const step of steps) {
    const isEnd = step.deadLetter !== "" || (step.dropped && step.emitted === 0);
    if (!isEnd && (room <= 0 || lineCount(step) === 0)) continue;
    kept.push({ ...step, changes: step.changes.slice(0, Math.max(room, 0)) });
    room -= lineCount(step);
  }
  return kept;
}

/** @param {Step[]} steps */
const changeCount = (steps) => steps.reduce((sum, step) => sum + step.changes.length, 0);

/** @param {Sample} sample */
export function tapEntry({ event, result, steps }) {
  const brief = abridge(steps);
  const isAbridged = brief !== steps;
  const unseen = changeCount(steps) - changeCount(brief);
  const rows = brief.map(stepRow);
  if (unseen > 0) rows.push(html("div", "", html("span", "omitted", counted(unseen, "more changes"))));
  if (rows.length === 0 && isAbridged) rows.push(html("div", "", html("small", "", "no change")));
  const extent = isAbridged ? `, and its way through ${counted(steps.length, "filters")}` : "";
  const more = html("details", "", html("summary", "", `The whole event${extent}`));
  more.hidden = !event && !result && !isAbridged;
  more.addEventListener("toggle", () => {
    if (event) more.append(wholeEvent("As it came", event));
    if (result && result !== event) more.append(wholeEvent("As it left", result));
    if (isAbridged) more.append(html("div", "steps", ...steps.map(stepRow)));
  }, { once: true });
  const preview = html("div", "preview", event ? exactJSON(event) : "An event over 64 KiB, which a tap does not copy");
  return html("article", "", ...rows, preview, more);
}
