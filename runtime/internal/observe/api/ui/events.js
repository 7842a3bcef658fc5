// The tap and the dead letters.
import { byId, html, update } from "./dom.js";

const mostSamples = 30, mostCharacters = 4000;

/** Keeps the spelling of numbers that a double would change. */
const parse = (text) => JSON.parse(text, (_, value, context) =>
  (typeof value === "number" && context && context.source !== String(value) ? JSON.rawJSON(context.source) : value));

function show(value) {
  const text = JSON.stringify(value);
  return text.length > mostCharacters ? `${text.slice(0, mostCharacters)}…` : text;
}

function entry(...children) {
  return Object.assign(html("article", "", ...children), { tabIndex: 0 });
}

function change({ field, before, after }) {
  if (before === undefined) return html("span", "added", `+${field} ${show(after)}`);
  if (after === undefined) return html("span", "removed", `−${field}`);
  return html("span", "changed", `${field} ${show(before)} → ${show(after)}`);
}

function step(s) {
  const notes = [s.dead_letter && `dead letter: ${s.dead_letter}`, s.dropped && "dropped", s.emitted && `emitted ${s.emitted}`, s.too_large && "too large to compare"];
  const parts = [...notes.filter(Boolean).map((note) => html("span", "reason", note)), ...s.changes.map(change)];
  return html("div", "step", html("b", "", s.plugin), html("div", "", ...(parts.length ? parts : [html("span", "event", "no change")])));
}

let tapping = null;

export function stopTap() {
  tapping?.abort();
  tapping = null;
  byId("tap-toggle").textContent = "Start";
}

export function clearTap() {
  stopTap();
  byId("tap").replaceChildren(html("p", "empty", "Start the tap to see live events, and what each filter changes."));
}

export const isTapping = () => tapping !== null;

export async function startTap(target) {
  stopTap();
  const own = (tapping = new AbortController()), feed = byId("tap");
  byId("tap-toggle").textContent = "Stop";
  feed.replaceChildren(html("p", "empty", "Waiting for events"));
  try {
    const response = await fetch(`${location.origin}/_tap?${new URLSearchParams({ target, rate: 1 })}`, { signal: own.signal });
    if (!response.ok) throw new Error((await response.json()).error.message);
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = "", read; !(read = await reader.read()).done;) {
      const lines = (rest + read.value).split("\n");
      rest = lines.pop();
      for (const { event, steps } of lines.map(parse)) {
        feed.querySelector(".empty")?.remove();
        feed.prepend(entry(html("div", "event", event ? show(event) : "An event too large to show"), ...steps.map(step)));
        feed.children[mostSamples]?.remove();
      }
    }
  } catch (error) {
    if (!own.signal.aborted) feed.prepend(html("p", "empty", `The tap has ended: ${error.message}`));
  }
  if (tapping === own) stopTap();
}

let listed = "";

export async function drawLetters({ name, letters: count }) {
  if (listed === `${name} ${count}`) return;
  const response = await fetch(`${location.origin}/ui/letters?${new URLSearchParams({ pipeline: name })}`);
  const letters = response.ok ? parse(await response.text()) : [];
  listed = response.ok ? `${name} ${count}` : "";
  byId("letter-count").textContent = count > letters.length ? `The oldest ${letters.length} of ${count.toLocaleString("en")}. wasmpipe dlq lists and replays them.` : "";
  const entries = letters.map((letter) => entry(
    html("div", "", html("b", "", letter.plugin), ` ${new Date(letter.time).toLocaleString()}`), html("div", "reason", letter.reason),
    html("div", "event", show(letter.event)),
  ));
  update(byId("letters"), ...(entries.length ? entries : [html("p", "empty", response.ok ? "None" : "They cannot be read.")]));
}
