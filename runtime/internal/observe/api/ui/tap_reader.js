// Asks for a tap's samples again and again. A stream would hold one of the browser's six connections to the process.
import { ask, TokenRefused } from "./connection.js";

/** @import { Sample } from "./events_answers.js" */

const period = 500;

/** @type {Promise<unknown>} */
let latest = Promise.resolve();

/**
 * Keeps requests in order, so that a tap has given up its place before the next one asks for it.
 * @param {() => Promise<unknown>} job
 */
function inTurn(job) {
  // A tap that cannot be closed ends when its lease does.
  latest = latest.then(job).catch(() => {});
}

/** @param {unknown} error */
function reasonFor(error) {
  if (error instanceof TokenRefused) return "wasmpipe does not accept this page's token";
  if (error instanceof TypeError) return "wasmpipe has stopped, or cannot be reached";
  return error instanceof Error ? error.message : String(error);
}

/**
 * Reads a tap until it ends, or the returned function is called.
 * @param {{ pipeline: string, key: string }} target
 * @param {(samples: Sample[]) => void} onSamples is called for each answer, also an empty one
 * @param {(why: string) => void} onEnd
 */
export function readTap(target, onSamples, onEnd) {
  const reader = crypto.getRandomValues(new Uint32Array(4)).join("-");
  /** @type {Record<string, string>} */
  const query = { ...target, reader };
  let isOpen = true;

  function close() {
    isOpen = false;
    inTurn(() => ask("/ui/tap/close", { reader }));
  }

  async function poll() {
    if (!isOpen) return;
    setTimeout(inTurn, period, poll);
    // A hidden tab lets its place lapse, and takes one again when it is shown.
    if (document.hidden) return;
    let answer;
    try {
      answer = JSON.parse(await ask("/ui/tap", query));
    } catch (error) {
      if (isOpen) onEnd(reasonFor(error));
      close();
      return;
    }
    query.process = answer.process;
    if (isOpen) onSamples(answer.samples);
  }

  inTurn(poll);
  return close;
}
