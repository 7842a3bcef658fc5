// A whole event, to read and to copy.
import { html } from "./dom.js";
import { exactJSON } from "./events.js";

/**
 * Browsers have navigator.clipboard only for HTTPS and loopback.
 * @param {string} text
 * @param {Element} shown is selected, since some browsers copy only while there is a selection
 */
function copyByCommand(text, shown) {
  /** @param {ClipboardEvent} event */
  const supply = (event) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  getSelection()?.selectAllChildren(shown);
  document.addEventListener("copy", supply);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", supply);
  return isCopied;
}

/**
 * Copies the text itself, where a selection would have the escapes that are shown.
 * @param {string} text
 * @param {Element} shown
 */
async function copy(text, shown) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return copyByCommand(text, shown);
  }
}

/**
 * @param {string} title
 * @param {string} text
 */
export function wholeEvent(title, text) {
  const size = `${new Blob([text]).size.toLocaleString("en")} bytes`;
  const shown = html("pre", "", exactJSON(text));
  const outcome = html("small", "");
  const button = html("button", "copy", "Copy");
  outcome.role = "status";
  button.addEventListener("click", async () => {
    outcome.textContent = (await copy(text, shown)) ? "Copied" : "The browser refused to copy";
  });
  return html("figure", "whole", html("figcaption", "", html("span", "", `${title} · ${size}`), outcome, button), shown);
}
