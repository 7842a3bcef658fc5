// The tap's entries, newest first.
import { html } from "./dom.js";
import { selectedRange } from "./update.js";

const mostEntries = 30;

export const feed = html("div", "feed");

/** @param {Element} entry */
const isBeingRead = (entry) => entry.querySelector("details[open]") !== null || selectedRange()?.intersectsNode(entry);

/** @param {Element} entry */
export function addEntry(entry) {
  const entries = [...feed.children];
  // A browser keeps its place in a list that grows above, except at the very top.
  if (feed.scrollTop === 0 && entries.some(isBeingRead)) feed.scrollTop = 1;
  feed.prepend(entry);
  for (const old of entries.slice(mostEntries - 1)) {
    if (!isBeingRead(old)) old.remove();
  }
}

export const clearFeed = () => feed.replaceChildren();
