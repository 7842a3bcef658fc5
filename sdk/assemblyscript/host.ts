// The host's services for every plugin.
import { call as callHost } from "./imports/wasmpipe";
import { Kind, Value } from "./value";
import { fetchPending, sendEdits } from "./wire";

export enum Failure {
  Transient,
  Refused,
  NoService,
  Timeout,
  /** No connection was made, so the request is not to blame. */
  Unreachable,
}

export enum Level {
  Debug,
  Info,
  Warn,
  Error,
}

/** What a service gave, or why it failed. */
export class Result {
  constructor(
    readonly ok: bool,
    readonly values: Value[],
  ) {}

  /** The first value, which is missing after a failure. */
  get value(): Value {
    return this.ok && this.values.length > 0 ? this.values[0] : new Value(Kind.Missing);
  }

  get error(): string {
    return this.ok ? "" : this.values[0].toString();
  }

  failedWith(failure: Failure): bool {
    return !this.ok && this.values[1].toInt() == <i64>failure;
  }

  /** Stops the plugin after a failure. While configuring, that refuses the options. */
  orThrow(): Result {
    if (!this.ok) throw new Error(this.error);
    return this;
  }
}

/** Runs any service of the ABI. */
export function call(service: string, request: Value[]): Result {
  const name = Value.of(service);
  const encoded = Value.of(request);
  sendEdits();
  const size = callHost(name.start, name.size, encoded.start, encoded.size);
  return new Result(size >= 0, fetchPending(size >= 0 ? size : ~size).items());
}

/** Writes a line to wasmpipe's log, under the plugin's id. */
export function log(level: Level, message: string): void {
  call("log", [Value.of(level), Value.of(message)]).orThrow();
}

/** Adds to a counter of the plugin's own, which the API and /metrics show. */
export function count(name: string, amount: u32 = 1): void {
  call("counter.add", [Value.of(name), Value.of(amount)]).orThrow();
}

/** Returns the pipeline's clock. */
export function now(): Date {
  return new Date(call("clock", []).orThrow().value.toInt() / 1_000_000);
}

/** Waits without using up the call's time limit, and returns false if that was cut short. */
export function sleep(milliseconds: i64): bool {
  return call("sleep", [Value.of(milliseconds * 1_000_000)]).ok;
}

/** Gives the bytes of a file that an option grants. */
export function readFile(path: string): Result {
  return call("file.read", [Value.of(path)]);
}

/** Returns a digest such as "sha256". A key, which is a secret or a string, makes it an HMAC. */
export function digest(algorithm: string, data: Uint8Array, key: Value | null = null): Uint8Array {
  return call("digest", [Value.of(algorithm), Value.of(key), Value.of([data])]).orThrow().value.toBytes();
}
