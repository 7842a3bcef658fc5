// One group of dead letters, which opens to show its newest.
import { ask } from "./connection.js";
import { html, withAttributes } from "./dom.js";
import { exactText } from "./events.js";
import { wholeEvent } from "./events_whole.js";
import { clock } from "./format.js";
import { update } from "./update.js";

/** @import { Group, Letter } from "./events_answers.js" */

/** @param {string} time */
const moment = (time) => withAttributes(html("time", "", clock(time)), { datetime: time, title: time });

/** @param {Group} group */
function heading({ plugin, reason, varies, count, first, last }) {
  const times = count === 1 ? [moment(last)] : ["first ", moment(first), ", last ", moment(last)];
  return [
    html("span", "count", count.toLocaleString("en")),
    html("b", "", exactText(plugin)),
    html("small", "", ...times, varies ? " · details vary" : ""),
    html("span", "reason", exactText(reason)),
  ];
}

/**
 * @param {string} pipeline
 * @param {Group} group
 */
async function newestLetter(pipeline, group) {
  try {
    /** @type {Letter} */
    const letter = JSON.parse(await ask("/ui/letter", { pipeline, at: group.newest }));
    const fate = letter.retryable ? "The sweeper will offer it again." : "It stays until it is replayed or purged.";
    return [
      html("p", "reason", exactText(letter.reason)),
      html("p", "", "The letter of ", moment(letter.time), `. ${fate}`),
      wholeEvent("Its event", letter.event),
    ];
  } catch (error) {
    return [html("p", "reason", `The letter cannot be shown: ${error instanceof Error ? error.message : error}. Open the group again for its newest.`)];
  }
}

/** The letter that is open stays as it is while the group's figures change. */
export class GroupRow {
  #summary = html("summary", "");
  #letter = html("div", "letter");
  #group;

  /**
   * @param {string} pipeline
   * @param {string} key
   * @param {Group} group
   */
  constructor(pipeline, key, group) {
    this.#group = group;
    this.element = withAttributes(html("details", "group", this.#summary, this.#letter), { "data-key": key });
    this.element.addEventListener("toggle", async () => {
      const shown = this.element.open ? await newestLetter(pipeline, this.#group) : [];
      this.#letter.replaceChildren(...shown);
    });
  }

  /** @param {Group} group */
  draw(group) {
    this.#group = group;
    update(this.#summary, ...heading(group));
  }
}
