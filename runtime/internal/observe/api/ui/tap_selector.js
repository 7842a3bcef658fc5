// Chooses what to tap. The choice is a block, and stays with it when a reload changes its id.
import { html, withAttributes } from "./dom.js";
import { update } from "./update.js";

/** @import { Stage } from "./events_answers.js" */

/** A longer list gets a search field. */
const shortList = 12;

const search = withAttributes(html("input", ""), { id: "tap-search", type: "search", placeholder: "Find by id or plugin", "aria-label": "Find a filter or output to tap" });
const select = withAttributes(html("select", ""), { id: "tap-selector", "aria-label": "What to tap" });
const matchCount = withAttributes(html("small", ""), { id: "tap-matches", role: "status" });
search.hidden = true;

export const selector = html("span", "selector", search, matchCount, select);

/** @type {Stage[]} */
let stages = [];

/** @type {Stage | null} */
let chosen = null;

/** Gives the chosen block as it was last seen, or null for every filter. */
export const chosenStage = () => chosen;

export const isChoiceRemoved = () => chosen !== null && !stages.includes(chosen);

/** @param {string} id */
export const stageWithID = (id) => stages.find((stage) => stage.id === id);

function matches() {
  const wanted = search.value.trim().toLowerCase();
  return stages.filter(({ id, name }) => id.toLowerCase().includes(wanted) || name.includes(wanted));
}

/**
 * @param {string} key
 * @param {string} label
 */
const option = (key, label) => withAttributes(html("option", "", label), { value: key, "data-key": key });

function draw() {
  const found = matches();
  const options = found.map(({ key, id, kind }) => option(key, kind === "output" ? `${id} (output)` : id));
  if (chosen && !found.includes(chosen)) options.unshift(option(chosen.key, isChoiceRemoved() ? `${chosen.id} (removed)` : chosen.id));
  update(select, option("", "every filter"), ...options);
  select.value = chosen?.key ?? "";
  search.hidden = stages.length <= shortList && search.value === "";
  matchCount.textContent = search.value ? `${found.length} of ${stages.length}` : "";
}

/** @param {Stage | null} stage */
export function choose(stage) {
  chosen = stage;
  search.value = "";
  draw();
}

/** @param {Stage[]} latest */
export function offer(latest) {
  stages = latest;
  chosen = stages.find(({ key }) => key === chosen?.key) ?? chosen;
  draw();
}

/** @param {(stage: Stage | null) => void} listener is told what the reader picks */
export function onPick(listener) {
  select.addEventListener("change", () => listener(stages.find(({ key }) => key === select.value) ?? null));
  search.addEventListener("keydown", ({ key }) => {
    if (key !== "Enter" || search.value === "") return;
    const best = stageWithID(search.value.trim()) ?? matches()[0];
    if (best) listener(best);
  });
}

search.addEventListener("input", draw);
