import { byId, html } from "./dom.js";
import { entry, parse, show } from "./events.js";
import { update } from "./update.js";

const note = html("small", ""), feed = html("div", "feed");
byId("letters").append(html("h2", "", "Dead letters", note), feed);

let listed = "";

export async function drawLetters({ name, letters: count }) {
  if (listed === `${name} ${count}`) return;
  const response = await fetch(`${location.origin}/ui/letters?${new URLSearchParams({ pipeline: name })}`);
  const letters = response.ok ? parse(await response.text()) : [];
  listed = response.ok ? `${name} ${count}` : "";
  note.textContent = count > letters.length ? `The oldest ${letters.length} of ${count.toLocaleString("en")}. wasmpipe dlq lists and replays them.` : "";
  const entries = letters.map((letter) => entry(
    html("div", "", html("b", "", letter.plugin), ` ${new Date(letter.time).toLocaleString()}`), html("div", "reason", letter.reason),
    html("div", "event", show(letter.event)),
  ));
  update(feed, ...(entries.length ? entries : [html("p", "empty", response.ok ? "None" : "They cannot be read.")]));
}
