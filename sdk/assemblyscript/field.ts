import { call } from "./host";
import { Kind, Value, Writer } from "./value";

function bytesOf(value: Value): ArrayBuffer {
  return value.toBytes().slice().buffer;
}

/** A place in an event. As a value to set, it stands for what the event has there. */
export class Field extends Value {
  /** Compiles a reference such as name or [outer][inner]. Call it while configuring. */
  static compile(reference: string): Field {
    return new Field(Kind.Handle, bytesOf(call("field.compile", [Value.of(reference)]).orThrow().value));
  }

  /** The whole event, less its metadata. */
  static root(): Field {
    return new Field(Kind.Path);
  }

  /** Returns the member that has exactly this name. */
  key(name: string): Field {
    const steps = this.kind == Kind.Path ? new Writer().payload(this) : new Writer().put(this);
    return new Field(Kind.Path, bytesOf(steps.put(Value.of(name)).finish(Kind.Path)));
  }
}

/** Text with %{field} and %{+time} in it, which the host expands for each event. */
export class Template extends Value {
  /** The use is "text", "name", "path" or "url". Call it while configuring. */
  static compile(text: string, use: string = "text"): Template {
    return new Template(Kind.Handle, bytesOf(call("template.compile", [Value.of(text), Value.of(use)]).orThrow().value));
  }
}
