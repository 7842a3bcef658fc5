/** Events hold only the kinds up to Object. */
export enum Kind {
  Missing,
  Null,
  False,
  True,
  Number,
  String,
  Array,
  Object,
  Int,
  Float,
  Bytes,
  Json,
  Handle,
  Events,
  Path,
}

/** A JSON value, or a missing one. Fields, templates and secrets are values too. */
export class Value {
  static readonly noBytes: ArrayBuffer = new ArrayBuffer(0);

  constructor(
    readonly kind: Kind,
    private readonly buffer: ArrayBuffer = Value.noBytes,
    private readonly offset: i32 = 0,
    /** The number of bytes; for a string, in UTF-8. */
    readonly size: i32 = buffer.byteLength,
  ) {}

  /** Converts a string, number, boolean, Uint8Array, array or Map of those. A Value stays as it is. */
  static of<T>(from: T): Value {
    if (isBoolean<T>()) {
      return new Value(from ? Kind.True : Kind.False);
    } else if (isInteger<T>()) {
      if (!isSigned<T>() && <i64>from < 0) return new Value(Kind.Number, String.UTF8.encode((<u64>from).toString()));
      const bytes = new ArrayBuffer(8);
      store<i64>(changetype<usize>(bytes), <i64>from);
      return new Value(Kind.Int, bytes);
    } else if (isFloat<T>()) {
      const bytes = new ArrayBuffer(8);
      store<f64>(changetype<usize>(bytes), <f64>from);
      return new Value(Kind.Float, bytes);
    } else if (isNullable<T>() && changetype<usize>(from) == 0) {
      return new Value(Kind.Null);
    } else if (isString<T>()) {
      return new Value(Kind.String, String.UTF8.encode(changetype<string>(from), false, String.UTF8.ErrorMode.REPLACE));
    } else if (from instanceof Uint8Array) {
      return new Value(Kind.Bytes, from.buffer, from.byteOffset, from.length);
    } else if (from instanceof Array) {
      const items = new Writer();
      for (let i = 0; i < from.length; i++) items.put(Value.of(from[i]));
      return items.finish(Kind.Array);
    } else if (from instanceof Map) {
      const members = new Writer();
      const keys = from.keys();
      for (let i = 0; i < keys.length; i++) members.put(Value.of(keys[i])).put(Value.of(from.get(keys[i])));
      return members.finish(Kind.Object);
    } else {
      return <Value>from;
    }
  }

  /** The address of the first byte. */
  get start(): usize {
    return changetype<usize>(this.buffer) + this.offset;
  }

  /** Whether it is neither missing nor null. */
  get exists(): bool {
    return this.kind > Kind.Null;
  }

  /** Returns the text of a string, number or bytes, and "" for anything else. */
  toString(): string {
    const isText = this.kind == Kind.String || this.kind == Kind.Number || this.kind == Kind.Bytes;
    return isText ? String.UTF8.decodeUnsafe(this.start, this.size) : "";
  }

  /** Returns a view of the bytes. */
  toBytes(): Uint8Array {
    return Uint8Array.wrap(this.buffer, this.offset, this.size);
  }

  /** Returns a number without its fraction, and 0 for anything else. */
  toInt(): i64 {
    if (this.kind == Kind.Int) return load<i64>(this.start);
    const near = this.toFloat();
    if (this.kind != Kind.Number || Math.abs(near) < F64.MAX_SAFE_INTEGER) return <i64>near;
    const text = this.toString();
    const exact = I64.parseInt(text);
    return exact.toString() == text ? exact : <i64>near;
  }

  /** Returns a number, and 0 for anything else. */
  toFloat(): f64 {
    if (this.kind == Kind.Float) return load<f64>(this.start);
    if (this.kind == Kind.Int) return <f64>load<i64>(this.start);
    return this.kind == Kind.Number ? parseFloat(this.toString()) : 0;
  }

  /** Returns an array's elements, and none for anything else. */
  items(): Value[] {
    return this.kind == Kind.Array ? this.parts() : [];
  }

  /** Returns an object's members in order, and none for anything else. */
  members(): Map<string, Value> {
    const members = new Map<string, Value>();
    const parts: Value[] = this.kind == Kind.Object ? this.parts() : [];
    for (let i = 0; i < parts.length; i += 2) members.set(parts[i].toString(), parts[i + 1]);
    return members;
  }

  /** Returns an object's member, or a missing value. */
  get(key: string): Value {
    const members = this.members();
    return members.has(key) ? members.get(key) : new Value(Kind.Missing);
  }

  /** Returns the value that starts so many bytes into an array or object. */
  partAt(offset: i32): Value {
    const header = load<u32>(this.start + offset);
    return new Value(<Kind>(header & 15), this.buffer, this.offset + offset + 4, header >> 4);
  }

  private parts(): Value[] {
    const parts: Value[] = [];
    for (let at = 0; at < this.size; at += 4 + parts[parts.length - 1].size) parts.push(this.partAt(at));
    return parts;
  }
}

/** Lays values out as the host reads them. */
export class Writer {
  private buffer: ArrayBuffer = Value.noBytes;
  size: i32 = 0;

  get start(): usize {
    return changetype<usize>(this.buffer);
  }

  word(word: u32): Writer {
    store<u32>(this.take(4), word);
    return this;
  }

  /** Appends a value's bytes without its header. */
  payload(value: Value): Writer {
    memory.copy(this.take(value.size), value.start, value.size);
    return this;
  }

  put(value: Value): Writer {
    return this.word((value.size << 4) | value.kind).payload(value);
  }

  member<T>(key: string, value: T): Writer {
    return this.put(Value.of(key)).put(Value.of(value));
  }

  finish(kind: Kind): Value {
    return new Value(kind, this.buffer, 0, this.size);
  }

  private take(size: i32): usize {
    if (this.buffer.byteLength - this.size < size) {
      const larger = new ArrayBuffer(2 * (this.size + size));
      memory.copy(changetype<usize>(larger), this.start, this.size);
      this.buffer = larger;
    }
    this.size += size;
    return this.start + this.size - size;
  }
}
