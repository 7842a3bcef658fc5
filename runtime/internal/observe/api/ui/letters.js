// The panel of dead letters, in groups by plugin and reason.
import { ask, TokenRefused } from "./connection.js";
import { byId, html } from "./dom.js";
import { GroupRow } from "./letters_group.js";
import { update } from "./update.js";

/** @import { Group, Summary } from "./events_answers.js" */
/** @import { Pipeline } from "./state.js" */

const note = html("small", "");
const feed = html("div", "feed");
byId("letters").append(html("h2", "", "Dead letters", note), feed);

/** @type {Map<string, GroupRow>} */
let rows = new Map();

/**
 * @param {string} pipeline
 * @param {Group[]} groups
 */
function drawGroups(pipeline, groups) {
  const old = rows;
  rows = new Map();
  for (const group of groups) {
    const key = JSON.stringify([pipeline, group.plugin, group.pattern]);
    const row = old.get(key) ?? new GroupRow(pipeline, key, group);
    row.draw(group);
    rows.set(key, row);
  }
  const elements = [...rows.values()].map((row) => row.element);
  // Groups that take turns at being the newest would move the one that is being read.
  if (feed.querySelector("details[open], :focus-visible")) {
    const order = [...feed.children];
    elements.sort((a, b) => order.indexOf(a) - order.indexOf(b));
  }
  update(feed, ...elements);
}

/** @param {Summary} summary */
function describe({ groups, omitted, unread }) {
  const total = groups.reduce((sum, group) => sum + group.count, omitted + unread).toLocaleString("en");
  if (unread > 0) return `${total} in all; still reading the oldest ${unread.toLocaleString("en")}`;
  if (omitted > 0) return `${total} in all; ${omitted.toLocaleString("en")} are in older groups, not shown`;
  return `${total} in all; wasmpipe dlq lists and replays them`;
}

/** @param {string} text */
function drawEmpty(text) {
  rows = new Map();
  update(note);
  update(feed, html("p", "empty", text));
}

let requests = 0;

/** @param {Pipeline} pipeline */
export async function drawLetters({ name, letters }) {
  const request = ++requests;
  if (letters === 0) return drawEmpty("None");
  try {
    /** @type {Summary} */
    const summary = JSON.parse(await ask("/ui/letters", { pipeline: name }));
    if (request !== requests) return;
    update(note, describe(summary));
    drawGroups(name, summary.groups);
  } catch (error) {
    // A lost connection is the whole page's matter.
    if (error instanceof TokenRefused || error instanceof TypeError || !(error instanceof Error)) throw error;
    if (request === requests) drawEmpty(`They cannot be read: ${error.message}.`);
  }
}
