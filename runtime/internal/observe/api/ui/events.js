// Shows other people's text exactly. It is never parsed, and nothing in it is hidden or moves what is around it.
import { html, withAttributes } from "./dom.js";

/** @import { Part } from "./events_answers.js" */

// An escape of JSON's, or a character that would not be seen for what it is.
const special = /(\\u[\da-fA-F]{4}|\\["\\/bfnrt]|(?! )[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}])/u;
const quote = /((?<!\\)")/;
const beyondASCII = /[^ -~]/;

/** @param {...(Node | string)} children */
const isolate = (...children) => withAttributes(html("bdi", "", ...children), { dir: "ltr" });

/** @param {string} character */
const escapeOf = (character) => character.split("").map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`).join("");

/** @param {string} text */
function withEscapes(text) {
  const shown = new DocumentFragment();
  if (!beyondASCII.test(text)) {
    shown.append(text);
    return shown;
  }
  text.split(special).forEach((piece, i) => {
    if (i % 2 === 0) shown.append(piece);
    else if (piece.startsWith("\\")) shown.append(isolate(piece));
    else shown.append(withAttributes(html("bdi", "escape", escapeOf(piece)), { dir: "ltr", title: "One character, shown as its escape" }));
  });
  return shown;
}

/**
 * Shows a name or a reason.
 * @param {string} text
 */
export const exactText = (text) => isolate(withEscapes(text));

/**
 * Shows parts of JSON, and isolates what stands between quotes, so that neighbouring strings keep their order.
 * @param {Part[]} parts
 */
export function exactValue(parts) {
  const value = isolate();
  const isPlain = parts.every(({ text = "" }) => !beyondASCII.test(text));
  let run = value.appendChild(isolate());
  for (const { text = "", changed, omitted } of parts) {
    if (omitted) run.append(html("bdi", "omitted", `${omitted.toLocaleString("en")} characters`));
    for (const piece of (isPlain ? [text] : text.split(quote)).filter(Boolean)) {
      const shown = changed ? html("mark", "", withEscapes(piece)) : withEscapes(piece);
      if (piece === '"') {
        value.append(shown);
        run = value.appendChild(isolate());
      } else {
        run.append(shown);
      }
    }
  }
  return value;
}

/** @param {string} text */
export const exactJSON = (text) => exactValue([{ text }]);
