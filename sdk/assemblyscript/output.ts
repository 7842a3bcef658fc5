// The events that an output delivers, its reports on them, and the retry policy.
import { Batch } from "./event";
import { call, Failure, Result } from "./host";
import { Column, Plugin } from "./plugin";
import { Kind, Value, Writer } from "./value";
import { edit, Op } from "./wire";

/** One event to deliver. */
export class Outgoing {
  /** It is unreported or retryable. */
  isPending: bool = true;

  constructor(
    private readonly batch: Batch,
    readonly index: i32,
  ) {}

  /** Returns a value that Setup.read asked for. */
  get(column: Column): Value {
    return this.batch.value(this.index, column);
  }
}

/** Events to deliver and report on. One left unreported is retryable. */
export class Events {
  constructor(readonly list: Outgoing[]) {}

  get length(): i32 {
    return this.list.length;
  }

  slice(from: i32, to: i32 = i32.MAX_VALUE): Events {
    return new Events(this.list.slice(from, to));
  }

  pending(): Events {
    return new Events(this.list.filter((event) => event.isPending));
  }

  /** The destination has them. */
  delivered(): void {
    this.judge(Op.Delivered, "");
  }

  /** Another attempt may deliver them. */
  retry(reason: string): void {
    this.judge(Op.Retryable, reason);
  }

  /** The destination refuses the events themselves, so they become dead letters. */
  reject(reason: string): void {
    this.judge(Op.Rejected, reason);
  }

  /** They are sound, but quick retries will not help, so they meet on_exhausted at once. */
  stall(reason: string): void {
    this.judge(Op.Stalled, reason);
  }

  /** The destination may take them later, so they become dead letters that the sweeper offers again, whatever on_exhausted says. */
  park(reason: string): void {
    this.judge(Op.Parked, reason);
  }

  /**
   * Its value is 32 hexadecimal digits that name these events of this batch, at each retry and, with a persisted buffer,
   * after a restart. List the feature "batch.id".
   */
  id(): Result {
    const indexes = new Writer();
    for (let i = 0; i < this.length; i++) indexes.word(this.list[i].index);
    return call("batch.id", [indexes.finish(Kind.Bytes)]);
  }

  /** Says what a service's result means. */
  report(result: Result): void {
    this.judge(result.ok ? Op.Delivered : result.failedWith(Failure.Refused) ? Op.Rejected : Op.Retryable, result.error);
  }

  private judge(op: Op, reason: string): void {
    const encoded = Value.of(reason);
    for (let i = 0; i < this.length; i++) {
      this.list[i].isPending = op == Op.Retryable;
      const operands = edit(this.list[i].index, op);
      if (op != Op.Delivered) operands.put(encoded);
    }
  }
}

/** The destination took a request, but dropped so many of its events without saying which. List the feature "loss.report". */
export function reportLoss(events: i32, reason: string): void {
  call("loss.report", [Value.of(events), Value.of(reason)]).orThrow();
}

/** The retry block of an output or a filter. The host does the sleeping and counts the attempts. */
export class Retry {
  /** Returns the milliseconds before retry n, from 0. */
  static delay(n: i32): f64 {
    return call("retry.delay", [Value.of(n)]).orThrow().value.toFloat() / 1e6;
  }

  static retryable(status: i32): bool {
    return call("retry.retryable", [Value.of(status)]).orThrow().value.kind == Kind.True;
  }

  /** Sleeps until the next retry, or returns false if none is left or the pipeline is stopping. */
  static wait(): bool {
    return call("retry.wait", []).orThrow().value.kind == Kind.True;
  }
}

export abstract class Output extends Plugin {
  /** Makes one attempt. It is called again, after each wait of the policy, with the events that are still pending. */
  abstract attempt(events: Events): void;

  /** Is the retry loop. Override it to write another. */
  deliver(events: Events): void {
    while (events.length > 0) {
      this.attempt(events);
      events = events.pending();
      if (events.length > 0 && !Retry.wait()) return;
    }
  }

  process(batch: Batch): void {
    const all: Outgoing[] = [];
    for (let i = 0; i < batch.length; i++) all.push(new Outgoing(batch, i));
    this.deliver(new Events(all));
  }
}

/** How events are written into a Body. */
export enum Form {
  ByCodec = 0,
  JsonLines = 1,
  BareJson = 3,
  /** JSON without its closing brace, so that members can follow. */
  UnclosedJson = 9,
  /** The codec's text as a JSON string. List the feature "form.quoted". */
  Quoted = 18,
  /** The event itself if the codec writes JSON, and otherwise Quoted. */
  AsValue = 50,
}

/** Bytes to send: text, and events that the host writes out, so that they never pass through the guest. */
export class Body {
  private readonly parts: Writer = new Writer();

  text(text: string): Body {
    this.parts.put(Value.of(text));
    return this;
  }

  bytes(bytes: Uint8Array): Body {
    this.parts.put(Value.of(bytes));
    return this;
  }

  events(events: Events, form: Form = Form.ByCodec): Body {
    for (let i = 0; i < events.length; ) {
      const from = events.list[i].index;
      let to = from;
      for (; i < events.length && events.list[i].index == to; i++) to++;
      this.parts.word((12 << 4) | Kind.Events).word(from).word(to).word(form);
    }
    return this;
  }

  /** Appends events as one JSON array. */
  array(events: Events): Body {
    this.text("[");
    for (let i = 0; i < events.length; i++) this.text(i > 0 ? "," : "").events(events.slice(i, i + 1), Form.BareJson);
    return this.text("]");
  }

  toValue(): Value {
    return this.parts.finish(Kind.Array);
  }

  /** It needs stdout in the plugin's Info. */
  writeStdout(): Result {
    return call("stdout.write", [this.toValue()]);
  }

  /** Adds the body to a file that an option grants. */
  appendToFile(path: string): Result {
    return call("file.append", [Value.of(path), this.toValue()]);
  }

  /** Writes the body to a host:port that an option grants. */
  writeTcp(address: string): Result {
    return call("tcp.write", [Value.of(address), this.toValue()]);
  }
}
