import { html } from "./dom.js";

const mostCharacters = 4000;

/** Keeps the spelling of numbers that a double would change. */
export const parse = (text) => JSON.parse(text, (_, value, context) =>
  (typeof value === "number" && context && context.source !== String(value) ? JSON.rawJSON(context.source) : value));

export function show(value) {
  const text = JSON.stringify(value);
  return text.length > mostCharacters ? `${text.slice(0, mostCharacters)}…` : text;
}

export function entry(...children) {
  return Object.assign(html("article", "", ...children), { tabIndex: 0 });
}
