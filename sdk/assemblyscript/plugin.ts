// Declaring and configuring plugins.
import { Batch, Event } from "./event";
import { Field } from "./field";
import { Declaration, Option } from "./options";
import { Kind, Value, Writer } from "./value";

/** Names a value that the plugin receives with every event. */
export type Column = i32;

/** One configured plugin. Extend Filter or Output. */
export abstract class Plugin {
  abstract process(batch: Batch): void;

  /**
   * After Setup.flushes, is called each second, and a last time before the exit or a reload that replaces the instance.
   * A filter may emit events.
   */
  flush(_batch: Batch, _isFinal: bool): void {}

  close(): void {}
}

/** Override event, or process to work on the whole batch. */
export abstract class Filter extends Plugin {
  process(batch: Batch): void {
    for (let i = 0; i < batch.length; i++) this.event(batch.at(i));
  }

  event(_event: Event): void {}
}

/** What the manifest says of a plugin. */
export class Info {
  kind: string = "filter";
  name!: string;
  version: string = "";
  summary: string = "";
  /** It keeps nothing from one event to the next, so that every worker may have its own instance. */
  threadsafe: bool = false;
  /** It is an output that writes to standard output. */
  stdout: bool = false;
  options: Declaration[] = [];
  /** The services that it cannot work without, and "filter.retry" for a filter that retries. */
  features: string[] = [];
  /** For an output that is to have a buffer by default: the names of a buffer block's settings, each followed by its value. */
  buffer: string[] = [];
}

/** Gives a plugin its options, and collects what it tells the host. */
export class Setup {
  columns: i32 = 0;
  refusal: string | null = null;
  private readonly reads: Writer = new Writer();
  private readonly keys: Writer = new Writer();

  constructor(private readonly options: Value) {}

  /** Whether the option was written, or has a default. */
  has(option: Declaration): bool {
    return this.options.get(option.name).kind != Kind.Missing;
  }

  /** An option that is left out and has no default is empty, zero or false. For a field, ask `has` first. */
  get<T>(option: Option<T>): T {
    if (idof<Option<T>>() == idof<Option<Field>>() && !this.has(option)) throw new Error(`the option ${option.name} is not set`);
    return option.decode(this.options.get(option.name));
  }

  /** Asks for a field or a template's text with every event. */
  read(source: Value): Column {
    this.reads.put(source);
    return this.columns++;
  }

  /** Says why the options will not do. */
  refuse(reason: string): void {
    this.refusal = reason;
  }

  /** Has Plugin.flush called. */
  flushes(): void {
    this.keys.member("flush", true);
  }

  /** Says that with these options the plugin is not threadsafe after all. */
  stateful(): void {
    this.keys.member("threadsafe", false);
  }

  /** Has a failed event get these tags and go on, instead of meeting on_error. */
  tagFailures(tags: string[]): void {
    this.keys.member("failure_tags", tags);
  }

  /** @internal */
  answer(): Value {
    return this.keys.member("reads", this.reads.finish(Kind.Array)).finish(Kind.Object);
  }
}

export class Registration {
  constructor(
    readonly info: Info,
    readonly make: (setup: Setup) => Plugin,
  ) {}
}

export const registrations: Registration[] = [];

/** Adds a plugin to the module. Call it at the top level. */
export function register(info: Info, make: (setup: Setup) => Plugin): void {
  registrations.push(new Registration(info, make));
}
