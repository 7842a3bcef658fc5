// A filter that puts a field in upper case.
import { Column, Event, Field, Filter, Kind, Options, register, Setup } from "../../../../sdk/assemblyscript";
export * from "../../../../sdk/assemblyscript/exports";

const field = Options.field("field").byDefault("message").help("The field to change.");

class Shout extends Filter {
  private readonly field: Field;
  private readonly text: Column;

  constructor(setup: Setup) {
    super();
    this.field = setup.get(field);
    this.text = setup.read(this.field);
  }

  event(event: Event): void {
    const text = event.get(this.text);
    if (text.kind == Kind.String) {
      event.set(this.field, text.toString().toUpperCase());
    } else {
      event.unmatched();
    }
  }
}

// Remove threadsafe if the filter keeps anything from one event to the next.
register(
  { name: "starter", version: "0.1.0", summary: "Puts a field in upper case.", threadsafe: true, options: [field] },
  (setup) => new Shout(setup),
);
