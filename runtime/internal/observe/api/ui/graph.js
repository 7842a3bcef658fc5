// The panel that shows where events go: it asks for the figures, and acts on what the reader chooses.
import { ask } from "./connection.js";
import { byId, html, withAttributes } from "./dom.js";
import { counted, duration, tone } from "./format.js";
import { Folds } from "./graph_folds.js";
import { costRows, matchRows, tagRows } from "./graph_lists.js";
import { Outline } from "./graph_outline.js";
import { inputBox, queueBox, stageBox } from "./graph_plugins.js";
import { stepBoxes } from "./graph_tree.js";
import { tapPlugin } from "./tap.js";
import { update } from "./update.js";

/** @import { Answer, View } from "./graph_data.js" */
/** @import { Pipeline } from "./state.js" */

/**
 * @param {string} id
 * @param {string} className
 */
const part = (id, className) => withAttributes(html("div", className), { id });

const search = withAttributes(html("input", ""), { id: "graph-search", type: "search", placeholder: "Find an id", "aria-label": "Find a plugin by its id", autocomplete: "off" });
const searchForm = withAttributes(html("form", "", search), { role: "search" });
const foldAll = withAttributes(html("button", ""), { id: "graph-fold-all", type: "button" });
const hideIdle = withAttributes(html("input", ""), { id: "graph-hide-idle", type: "checkbox" });
const hint = html("small", "");
const filtersHeading = html("h3", "");
const matches = withAttributes(part("graph-matches", ""), { "aria-live": "polite" });
const inputs = part("graph-inputs", "steps");
const filters = part("graph-filters", "steps");
const outputs = part("graph-outputs", "steps");
const costliest = part("costliest", "ranking");
const failureTags = part("failure-tags", "ranking");

const columns = html("div", "columns",
  html("div", "", html("h3", "", "Inputs"), inputs),
  html("div", "", filtersHeading, filters),
  html("div", "", html("h3", "", "Outputs"), outputs),
);
const timeKeys = html("small", "", html("i", "key first"), "computing ", html("i", "key warm"), "waiting");
const panel = byId("flow");
panel.append(
  html("div", "card", html("h2", "", "Where events go", html("span", "", hint, html("label", "", hideIdle, "Hide idle"), foldAll, searchForm)), matches, columns),
  html("div", "card", html("h2", "", "Costliest filters", timeKeys), costliest),
  html("div", "card", html("h2", "", "Failure tags"), failureTags),
);

/** @type {Map<string, Folds>} By the pipeline's name. */
const foldsByPipeline = new Map();
/** @type {{ pipeline: Pipeline, version: string, view: View } | null} */
let shown = null;
let wantedName = "";

/** @param {Pipeline} pipeline */
export async function drawGraph(pipeline) {
  const known = shown?.pipeline.name === pipeline.name ? shown : null;
  wantedName = pipeline.name;
  /** @type {Answer} */
  const answer = JSON.parse(await ask("/ui/graph", { pipeline: pipeline.name, version: known?.version ?? "" }));
  const outline = answer.outline ? new Outline(answer.outline) : known?.view.outline;
  if (wantedName !== pipeline.name || !outline) return;

  const folds = foldsByPipeline.get(pipeline.name) ?? new Folds();
  foldsByPipeline.set(pipeline.name, folds);
  const figures = new Map(Object.entries(answer.plugins));
  const caseRates = new Map(Object.entries(answer.cases));
  const { diagnosis, down } = pipeline;
  const blamed = new Map([[diagnosis.plugin, tone(diagnosis)]]);
  for (const id of down) blamed.set(id, "bad");
  const view = { outline, folds, figures, caseRates, tags: answer.tags, hidesIdle: hideIdle.checked, blamed };
  shown = { pipeline, version: answer.version, view };
  update(hint, `Rates over ${duration(answer.seconds)}. Choose a filter or output to tap it.`);
  redraw();
}

const isAnyFolded = () => filters.querySelector('[aria-expanded="false"]') !== null;

function redraw() {
  if (!shown) return;
  const { pipeline, view } = shown;
  const { outline } = view;
  const steps = stepBoxes(outline.steps, view);
  update(inputs, ...outline.inputs.map((input) => inputBox(input, view)), queueBox(pipeline.queue));
  update(filtersHeading, outline.filters.length > 0 ? counted(outline.filters.length, "filters") : "Filters");
  update(filters, ...(steps.length > 0 ? steps : [html("p", "empty", view.hidesIdle ? "No filter is at work." : "Events go straight to the outputs.")]));
  update(outputs, ...outline.outputs.map((output) => stageBox(output, view)));
  update(matches, ...matchRows(search.value, view));
  update(costliest, ...costRows(view));
  update(failureTags, ...tagRows(view));
  update(foldAll, isAnyFolded() ? "Unfold all" : "Fold all");
  foldAll.hidden = !outline.hasFolds;
  markScrolling();
}

/** A phone shows no scroll bar, so a column says when it has more. */
function markScrolling() {
  for (const column of [inputs, filters, outputs]) {
    column.parentElement?.classList.toggle("has-more", column.scrollHeight - column.scrollTop - column.clientHeight > 8);
  }
}

/**
 * Unfolds the way to a plugin, and returns its box.
 * @param {string} id
 */
function reveal(id) {
  shown?.view.folds.reveal(id, shown.view.outline);
  redraw();
  const box = panel.querySelector(`[data-plugin="${CSS.escape(id)}"]`);
  if (!(box instanceof HTMLElement)) return null;
  // Only its column scrolls, so that the search stays in sight.
  const column = box.closest(".columns > * > .steps");
  column?.scrollBy(0, box.getBoundingClientRect().top - column.getBoundingClientRect().top - column.clientHeight / 3);
  return box;
}

const revealBestMatch = () => reveal(shown?.view.outline.search(search.value)[0]?.id ?? "");

columns.addEventListener("scroll", markScrolling, { capture: true });
search.addEventListener("input", revealBestMatch);
searchForm.addEventListener("submit", (event) => {
  event.preventDefault();
  revealBestMatch()?.focus();
});

hideIdle.addEventListener("change", () => {
  if (shown) shown.view.hidesIdle = hideIdle.checked;
  redraw();
});

foldAll.addEventListener("click", () => {
  shown?.view.folds.setAll(isAnyFolded());
  redraw();
});

panel.addEventListener("click", ({ target }) => {
  const button = target instanceof Element ? target.closest("button") : null;
  const { tap, fold, reveal: wanted } = button?.dataset ?? {};
  if (tap) tapPlugin(tap);
  if (wanted) reveal(wanted)?.focus();
  if (fold) {
    shown?.view.folds.set(fold, button?.ariaExpanded === "false");
    redraw();
  }
});
