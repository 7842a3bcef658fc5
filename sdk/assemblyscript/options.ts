// A plugin's options, which the host checks pipeline files against.
import { Field, Template } from "./field";
import { Kind, Value, Writer } from "./value";

/** What the manifest says of an option. */
export abstract class Declaration {
  readonly keys: Writer = new Writer();

  constructor(readonly name: string) {}
}

/** An option whose value is a T. Make one with Options. */
export class Option<T> extends Declaration {
  constructor(
    name: string,
    type: string,
    readonly decode: (value: Value) => T,
  ) {
    super(name);
    this.keys.member("name", name).member("type", type);
  }

  required(): Option<T> {
    return this.with("required", true);
  }

  /** Takes the value as a user would write it, such as "1s" for a duration. */
  byDefault<D>(value: D): Option<T> {
    return this.with("default", value);
  }

  choices(choices: string[]): Option<T> {
    return this.with("choices", choices);
  }

  /** Makes the value give access: "http", "tcp", "kafka", "file_read" or "file_write". */
  grant(access: string): Option<T> {
    return this.with("grant", access);
  }

  help(sentence: string): Option<T> {
    return this.with("description", sentence);
  }

  private with<V>(key: string, value: V): Option<T> {
    this.keys.member(key, value);
    return this;
  }
}

function toText(value: Value): string {
  return value.toString();
}

function toInt(value: Value): i64 {
  return value.toInt();
}

function asItIs(value: Value): Value {
  return value;
}

/** The types of option. */
export class Options {
  static string(name: string): Option<string> {
    return new Option<string>(name, "string", toText);
  }

  static strings(name: string): Option<string[]> {
    return new Option<string[]>(name, "list(string)", (list) => list.items().map<string>((item) => item.toString()));
  }

  static int(name: string): Option<i64> {
    return new Option<i64>(name, "int", toInt);
  }

  static number(name: string): Option<f64> {
    return new Option<f64>(name, "number", (value) => value.toFloat());
  }

  static bool(name: string): Option<bool> {
    return new Option<bool>(name, "bool", (value) => value.kind == Kind.True);
  }

  /** Its value is in milliseconds. */
  static duration(name: string): Option<f64> {
    return new Option<f64>(name, "duration", (value) => value.toFloat() / 1e6);
  }

  /** Its value is in bytes. */
  static size(name: string): Option<i64> {
    return new Option<i64>(name, "size", toInt);
  }

  static field(name: string): Option<Field> {
    return new Option<Field>(name, "field", (value) => Field.compile(value.toString()));
  }

  static template(name: string): Option<Template> {
    return new Option<Template>(name, "template", (value) => Template.compile(value.toString()));
  }

  /** Its value can be read or assigned like a template. List "option.expression" in the plugin's features. */
  static expression(name: string): Option<Value> {
    return new Option<Value>(name, "expression", asItIs);
  }

  /** Its value is a handle for Request.header and digest. The host keeps the text. */
  static secret(name: string): Option<Value> {
    return new Option<Value>(name, "secret", asItIs);
  }

  /** Takes any type of the ABI, such as "map(string)". */
  static value(name: string, type: string = "any"): Option<Value> {
    return new Option<Value>(name, type, asItIs);
  }
}
