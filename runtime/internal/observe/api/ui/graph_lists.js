// Lists that lead to a plugin in the graph: the matches of a search, the costliest filters and the failure tags.
import { html, withAttributes } from "./dom.js";
import { amount } from "./format.js";
import { cost, figuresOf, place, rate, timeBar } from "./graph_labels.js";

/** @import { Step, View } from "./graph_data.js" */

const mostRows = 10;

/**
 * @param {string} key
 * @param {Step} plugin
 * @param {...(Node | string)} children
 */
const link = (key, plugin, ...children) => withAttributes(html("button", "", ...children), { type: "button", "data-key": key, "data-reveal": plugin.id });

/**
 * @param {string} text
 * @param {View} view
 */
export function matchRows(text, view) {
  if (text.trim() === "") return [];
  const matches = view.outline.search(text);
  if (matches.length === 0) return [html("small", "", "No id has this text.")];
  const rows = matches.slice(0, mostRows).map((plugin) => link(plugin.id, plugin, html("bdi", "", plugin.id)));
  return matches.length > mostRows ? [...rows, html("small", "", `and ${matches.length - mostRows} more`)] : rows;
}

/** @param {View} view */
export function costRows(view) {
  const busy = view.outline.filters.map((filter) => ({ filter, figures: figuresOf(filter, view) })).filter(({ figures }) => figures.share > 0);
  if (busy.length === 0) return [html("p", "empty", "No filter is at work.")];
  busy.sort((a, b) => b.figures.share - a.figures.share);
  return busy.slice(0, mostRows).map(({ filter, figures }) => {
    const title = html("span", "title", html("b", "", html("bdi", "", filter.id)), " ", place(filter));
    return link(filter.id, filter, title, timeBar(figures), cost(figures));
  });
}

/** @param {View} view */
export function tagRows(view) {
  const rows = view.tags.toSorted((a, b) => b.rate - a.rate || b.total - a.total).slice(0, mostRows).flatMap((count) => {
    const filter = view.outline.plugins.get(count.filter);
    if (!filter) return []; // a reload came between the outline and the counts
    const title = html("span", "title", html("code", "", html("bdi", "", count.tag)), " ", html("b", "", html("bdi", "", filter.id)), " ", place(filter));
    return [link(`${filter.id} ${count.tag}`, filter, title, rate(count.rate), html("small", "cost", `${amount(count.total)} in all`))];
  });
  return rows.length > 0 ? rows : [html("p", "empty", "No filter has tagged a failure.")];
}
