import { byId, html } from "./dom.js";
import { entry, parse, show } from "./events.js";
import { update } from "./update.js";

const mostSamples = 30;
const selector = html("select", ""), toggle = Object.assign(html("button", "", "Start"), { id: "tap-toggle" }), feed = html("div", "feed");
byId("tap").append(html("h2", "", "Tap", html("span", "", selector, toggle)), feed);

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

function stopTap() {
  tapping?.abort();
  tapping = null;
  toggle.textContent = "Start";
}

function clearTap() {
  stopTap();
  feed.replaceChildren(html("p", "empty", "Start the tap to see live events, and what each filter changes."));
}

async function startTap(target) {
  stopTap();
  const own = (tapping = new AbortController());
  toggle.textContent = "Stop";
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

let shown = "";

export function tapPlugin(plugin) {
  selector.value = plugin;
  startTap(plugin ? `${shown}.${plugin}` : shown);
}

export function drawTap({ name, stages }) {
  if (shown !== name) clearTap();
  shown = name;
  update(selector, new Option("every filter", ""), ...stages.map((id) => new Option(id, id)));
}

toggle.addEventListener("click", () => (tapping ? stopTap() : tapPlugin(selector.value)));
selector.addEventListener("change", () => tapPlugin(selector.value));
