// The events that a filter edits.
import { Field } from "./field";
import { Kind, Value } from "./value";
import { ALL_EVENTS, edit, Op } from "./wire";

/** The events of one call. */
export class Batch {
  private readonly starts: StaticArray<i32>;
  private emitted: i32 = 0;

  constructor(
    readonly length: i32,
    private readonly columns: i32,
    private readonly rows: Value,
  ) {
    const starts = new StaticArray<i32>(length * columns);
    for (let i = 0, at = 0; i < starts.length; i++) {
      starts[i] = at;
      at += 4 + (load<u32>(rows.start + at) >> 4);
    }
    this.starts = starts;
  }

  at(index: i32): Event {
    return new Event(this, index);
  }

  /** Stands for every event of the batch: one edit changes them all. */
  all(): Event {
    return new Event(this, ALL_EVENTS);
  }

  /** Adds an event, which has only a timestamp, at the end. */
  emit(): Event {
    return this.all().emit();
  }

  /** Says how many events' worth of state the filter keeps, so that the host can report what a trap loses. */
  holding(events: i64): void {
    edit(ALL_EVENTS, Op.Holding).put(Value.of(events));
  }

  /** @internal */
  value(index: i32, column: i32): Value {
    return index < this.length ? this.rows.partAt(this.starts[index * this.columns + column]) : new Value(Kind.Missing);
  }

  /** @internal */
  add(after: i32, op: Op): Event {
    edit(after, op);
    return this.at(this.length + this.emitted++);
  }
}

/** One event. Its edits apply in order, and one that cannot be made fails it. */
export class Event {
  constructor(
    private readonly batch: Batch,
    readonly index: i32,
  ) {}

  /** Returns a value that Setup.read asked for, as it was when the call began. An emitted event has none. */
  get(column: i32): Value {
    return this.batch.value(this.index, column);
  }

  /** Sets a field to anything that Value.of takes. */
  set<T>(field: Field, value: T): void {
    edit(this.index, Op.Set).put(field).put(Value.of(value));
  }

  /** Sets an absent field, and otherwise makes it an array that ends in the value. */
  add<T>(field: Field, value: T): void {
    edit(this.index, Op.Add).put(field).put(Value.of(value));
  }

  remove(field: Field): void {
    edit(this.index, Op.Remove).put(field);
  }

  rename(from: Field, to: Field): void {
    edit(this.index, Op.Rename).put(from).put(to);
  }

  tag(tag: string): void {
    edit(this.index, Op.Tag).put(Value.of(tag));
  }

  untag(tag: string): void {
    edit(this.index, Op.Untag).put(Value.of(tag));
  }

  drop(): void {
    edit(this.index, Op.Drop);
  }

  /** Says that the filter did not apply, so its add_field and the like do not either. */
  unmatched(): void {
    edit(this.index, Op.Unmatched);
  }

  /** Says that the filter could not do its work. The event meets on_error. */
  fail(reason: string): void {
    edit(this.index, Op.Fail).put(Value.of(reason));
  }

  /** Says that the filter may be able to do its work later. The event is offered again as it came, under the retry block. */
  retry(reason: string): void {
    edit(this.index, Op.Retryable).put(Value.of(reason));
  }

  /** Adds a copy of the event, as edited so far, after it. */
  clone(): Event {
    return this.batch.add(this.index, Op.Clone);
  }

  /** Adds an event, which has only a timestamp, after this one. */
  emit(): Event {
    return this.batch.add(this.index, Op.Emit);
  }
}
