// Moves bytes to and from the host.
import { answer, receive } from "./imports/wasmpipe";
import { Kind, Value, Writer } from "./value";

export const ALL_EVENTS: u32 = 0xffffff;

export enum Op {
  Set = 1,
  Add,
  Remove,
  Rename,
  Tag,
  Untag,
  Drop,
  Clone,
  Emit,
  Matched,
  Unmatched,
  Fail,
  Holding,
  Delivered = 32,
  Retryable,
  Rejected,
  Stalled,
  Parked,
}

const MOST_HELD = 1 << 16;
const edits = new Writer();

/** Starts an edit, and returns where its operands go. */
export function edit(index: u32, op: Op): Writer {
  if (edits.size > MOST_HELD) sendEdits();
  return edits.word((index << 8) | op);
}

export function sendEdits(): void {
  if (edits.size > 0) answer(edits.start, edits.size);
  edits.size = 0;
}

export function sendValue(value: Value): void {
  const encoded = new Writer().put(value);
  answer(encoded.start, encoded.size);
}

/** Returns the values that the host has waiting, as an array. */
export function fetchPending(size: i32): Value {
  const pending = new Value(Kind.Array, new ArrayBuffer(size));
  if (size > 0) receive(pending.start);
  return pending;
}
