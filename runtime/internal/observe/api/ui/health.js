import { byId, html } from "./dom.js";
import { headline, tone } from "./format.js";
import { update } from "./update.js";

export const statusMark = ({ diagnosis }) => html("i", `key ${tone(diagnosis)}`);

export function drawHealth({ diagnosis }) {
  const verdict = html("div", `card ${tone(diagnosis)}`,
    html("h2", "", headline(diagnosis), html("code", "", diagnosis.verdict)), html("p", "evidence", diagnosis.evidence), html("p", "", diagnosis.advice));
  update(byId("health"), Object.assign(verdict, { id: "verdict" }));
}
