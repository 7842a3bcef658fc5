// Parsers that run in the host. Most work on a field or template in every event of the batch, in one call.
import { Field } from "./field";
import { call, Result } from "./host";
import { Kind, Value } from "./value";

/** How one event's parse went. */
export enum Status {
  Ok,
  NoMatch,
  NoSubject,
  WrongType,
  OutOfSteps,
  Unassignable,
}

function statuses(result: Result): Uint8Array {
  return result.orThrow().value.toBytes();
}

/** Parses source into target, and returns a Status for each event. */
export function parseJson(source: Value, target: Field): Uint8Array {
  return statuses(call("json.parse", [new Value(Kind.Null), source, target]));
}

/** A grok pattern. Make it while configuring. */
export class Grok {
  private readonly handle: Value;

  constructor(pattern: string) {
    const compiled = call("grok.compile", [Value.of(pattern), new Value(Kind.Object)]).orThrow().values;
    const binding = [compiled[0]];
    for (let at = 1; at < compiled.length; at += 2) {
      if (compiled[at].size == 0) continue;
      const capture: Value[] = [Value.of(at / 2), Field.compile(compiled[at].toString()), compiled[at + 1], Value.of(false), Value.of(false)];
      for (let i = 0; i < capture.length; i++) binding.push(capture[i]);
    }
    this.handle = call("pattern.bind", binding).orThrow().value;
  }

  /** Sets the fields that the pattern captures in source, and returns a Status for each event. */
  extract(source: Value): Uint8Array {
    return statuses(call("pattern.extract", [new Value(Kind.Null), source, this.handle]));
  }
}

/** A regular expression in Ruby's syntax. Make it while configuring. */
export class Regex {
  private readonly handle: Value;

  constructor(expression: string) {
    this.handle = call("pattern.compile", [Value.of(expression)]).orThrow().value;
  }

  /** Returns the groups of the first match, from the whole match on, or null. A group that took no part is null. */
  exec(text: string): Array<string | null> | null {
    const subject = Value.of(text);
    const result = call("pattern.find", [new Value(Kind.Missing), Value.of([subject]), this.handle, Value.of(1)]);
    const status = <Status>statuses(result)[0];
    if (status == Status.OutOfSteps) throw new Error("the pattern used up its steps");
    if (status != Status.Ok) return null;
    const spans = result.values[2];
    const groups: Array<string | null> = [];
    for (let at = 0; at < spans.size; at += 8) {
      const from = load<i32>(spans.start + at);
      groups.push(from < 0 ? null : String.UTF8.decodeUnsafe(subject.start + from, load<i32>(spans.start + at, 4) - from));
    }
    return groups;
  }
}

/** Reads times in the first of its formats that fits. Make it while configuring. */
export class TimeParser {
  private readonly handle: Value;

  /** The zone is for times that name none, and "" is the local one. Times keep up to nine decimals of a second. */
  constructor(formats: string[], zone: string = "", decimals: i32 = 3) {
    this.handle = call("time.compile", [Value.of(formats), Value.of(""), Value.of(zone), Value.of(decimals)]).orThrow().value;
  }

  /** Sets target to the time in source, and returns a Status for each event. */
  parse(source: Value, target: Field): Uint8Array {
    return statuses(call("time.parse", [new Value(Kind.Null), source, target, this.handle]));
  }
}
