// The boxes of inputs, the queue, filters and outputs.
import { bar, html, withAttributes } from "./dom.js";
import { amount, percent } from "./format.js";
import { blames, classNames, condition, cost, figuresOf, place, rate, timeBar } from "./graph_labels.js";

/** @import { Step, View } from "./graph_data.js" */
/** @import { Pipeline } from "./state.js" */

/**
 * @param {"div" | "button"} tag
 * @param {Step} plugin
 * @param {View} view
 * @param {...Node} details
 */
function box(tag, plugin, view, ...details) {
  const figures = figuresOf(plugin, view);
  const tone = view.blamed.get(plugin.id) ?? "";
  const notes = [plugin.name !== plugin.id && plugin.name, plugin.serial && "one at a time"].filter(Boolean).join(" · ");
  const title = html("span", "title", html("b", "", html("bdi", "", plugin.id)), " ", html("small", "", notes), " ");
  const remarks = html("span", "remarks", place(plugin));
  if (tone) remarks.append(" ", html("small", "blame", blames[tone]));
  // A filter has room for them in its one line.
  if (plugin.kind === "filter") title.append(remarks);
  else details.unshift(remarks);
  const classes = { plugin: true, [plugin.kind]: true, idle: !figures.in && !figures.share, found: plugin.id === view.folds.found, blamed: tone, [tone]: tone };
  const element = html(tag, classNames(classes), title, rate(figures.in, figures.out), ...details);
  return withAttributes(element, { "data-key": plugin.id, "data-plugin": plugin.id });
}

/**
 * @param {Step} input
 * @param {View} view
 */
export function inputBox(input, view) {
  const { waiting } = figuresOf(input, view);
  const element = box("div", input, view, bar(["warm", waiting]), html("small", "cost", `${percent(waiting)} blocked`));
  return withAttributes(element, { tabindex: -1 });
}

/** @param {Pipeline["queue"]} queue */
export function queueBox({ type, events, fill }) {
  const title = html("span", "title", html("b", "", "queue"), " ", html("small", "", type));
  const level = bar([fill > 0.9 ? "warm" : "second", fill]);
  return html("div", "plugin queue", title, html("span", "rate", `${amount(events)} events`), level, html("small", "cost", `${percent(fill)} full`));
}

/**
 * Outputs stand apart from their cases, so they repeat the conditions that lead to them.
 * @param {Step} stage is a filter or output
 * @param {View} view
 */
export function stageBox(stage, view) {
  const figures = figuresOf(stage, view);
  const cases = stage.kind === "output" ? view.outline.casesAround(stage.id) : [];
  const conditions = cases.map((branch) => (branch.when ? condition("in case", branch.when) : html("span", "condition", html("small", "", "in the else at "), place(branch))));
  if (stage.when) conditions.push(condition("when", stage.when));
  const element = box("button", stage, view, timeBar(figures), cost(figures), ...conditions);
  return withAttributes(element, { type: "button", "data-tap": stage.id });
}
