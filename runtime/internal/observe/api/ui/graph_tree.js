// The filters and switches, as boxes within boxes.
import { html, withAttributes } from "./dom.js";
import { counted } from "./format.js";
import { blames, classNames, condition, figuresOf, place, rate, timeShare } from "./graph_labels.js";
import { stageBox } from "./graph_plugins.js";

/** @import { Step, View } from "./graph_data.js" */

const mostOutputsShown = 6;

/**
 * @param {Step} step
 * @param {View} view
 * @returns {boolean}
 */
function isShown(step, view) {
  if (step.kind === "output") return false;
  const isAtWork = view.figures.has(step.id) || view.caseRates.has(step.id);
  if (!view.hidesIdle || isAtWork || step.id === view.folds.found || view.blamed.has(step.id)) return true;
  // That events go past a switch is no reason to show it.
  return (step.steps ?? []).some((inner) => inner.kind !== "unmatched" && isShown(inner, view));
}

/**
 * @param {Step[]} steps
 * @param {View} view
 * @returns {HTMLElement[]}
 */
export function stepBoxes(steps, view) {
  return steps.filter((step) => isShown(step, view)).map((step) => (step.kind === "switch" ? switchBox(step, view) : stageBox(step, view)));
}

/**
 * @param {Step} step
 * @param {View} view
 */
function switchBox({ id, steps: cases = [] }, view) {
  const shown = cases.filter((branch) => isShown(branch, view));
  const boxes = shown.map((branch) => (branch.kind === "case" ? caseBox(branch, branch === cases[0], view) : unmatchedBox(branch, view)));
  const element = html("div", "switch", ...boxes);
  return withAttributes(element, { "data-key": id, role: "group", "aria-label": "Switch" });
}

/**
 * @param {Step} branch
 * @param {boolean} isFirst
 * @param {View} view
 */
function caseBox(branch, isFirst, view) {
  const filters = view.outline.filtersWithin(branch);
  const isFolded = filters.length > 0 && !view.folds.isOpen(branch, view.outline);
  const hiddenBlamed = isFolded ? filters.find(({ id }) => view.blamed.has(id)) : undefined;
  const tone = view.blamed.get(hiddenBlamed?.id ?? "") ?? "";
  const taken = view.caseRates.get(branch.id) ?? 0;

  const head = html("div", "case-head", filters.length > 0 ? foldButton(branch, isFolded) : html("span", ""), heading(branch, isFirst), rate(taken));
  const body = isFolded ? [] : stepBoxes(branch.steps ?? [], view);
  const foot = html("div", "case-foot", ...(isFolded ? [summary(filters, view)] : []), reach(branch));
  if (hiddenBlamed) foot.append(html("small", "blame", `${blames[tone]}: ${hiddenBlamed.id}`));

  const classes = { case: true, idle: taken === 0, blamed: tone, [tone]: tone };
  return withAttributes(html("div", classNames(classes), head, html("div", "steps", ...body), foot), { "data-key": branch.id });
}

/**
 * @param {Step} branch
 * @param {View} view
 */
function unmatchedBox(branch, view) {
  const taken = view.caseRates.get(branch.id) ?? 0;
  const label = html("span", "case-foot", html("small", "", "no case matches"), reach(branch));
  const head = html("div", "case-head", html("span", ""), label, rate(taken));
  return withAttributes(html("div", classNames({ case: true, idle: taken === 0 }), head), { "data-key": branch.id });
}

/**
 * @param {Step} branch
 * @param {boolean} isFirst
 */
function heading(branch, isFirst) {
  const label = branch.when ? condition(isFirst ? "if" : "else if", branch.when) : html("span", "condition", html("small", "", "else"));
  return html("span", "", label, " ", place(branch));
}

/**
 * @param {Step} branch
 * @param {boolean} isFolded
 */
function foldButton(branch, isFolded) {
  const attributes = { type: "button", "data-fold": branch.id, "aria-expanded": String(!isFolded), "aria-label": `Filters of ${branch.when ?? "else"}` };
  return withAttributes(html("button", "fold"), attributes);
}

/**
 * @param {Step[]} filters
 * @param {View} view
 */
function summary(filters, view) {
  const share = filters.reduce((sum, filter) => sum + figuresOf(filter, view).share, 0);
  const failing = filters.filter(({ id }) => view.tags.some((count) => count.filter === id && count.rate > 0)).length;
  const parts = [counted(filters.length, "filters"), share > 0 && `${timeShare(share)} of the time`, failing > 0 && `${failing} tagging failures`];
  return html("small", "summary", parts.filter(Boolean).join(" · "));
}

/** @param {Step} branch */
function reach({ reaches = [] }) {
  if (reaches.length === 0) return html("span", "reach", html("small", "dead-end", "reaches no output"));
  const certain = reaches.filter((output) => !output.conditional);
  const possible = reaches.filter((output) => output.conditional);
  return html("span", "reach", ...outputChips("reaches", "chip", certain), ...outputChips("may reach", "chip possible", possible));
}

/**
 * @param {string} label
 * @param {string} className
 * @param {{ id: string }[]} outputs
 */
function outputChips(label, className, outputs) {
  if (outputs.length === 0) return [];
  const chips = outputs.map(({ id }) => html("bdi", className, id));
  const rest = chips.splice(mostOutputsShown);
  const more = rest.length > 0 ? [html("details", "", html("summary", "", `${rest.length} more`), ...rest)] : [];
  return [html("small", "", label), ...chips, ...more];
}
