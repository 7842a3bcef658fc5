// An output that prints each event after a prefix.
import { Body, Events, Options, Output, register } from "../../../../sdk/assemblyscript";
export * from "../../../../sdk/assemblyscript/exports";

const prefix = Options.string("prefix").byDefault("").help("The text before each event.");

class Print extends Output {
  constructor(private readonly prefix: string) {
    super();
  }

  // What fails is tried again under the output's retry policy.
  attempt(events: Events): void {
    const body = new Body();
    for (let i = 0; i < events.length; i++) body.text(this.prefix).events(events.slice(i, i + 1));
    events.report(body.writeStdout());
  }
}

register(
  { kind: "output", name: "starter", version: "0.1.0", summary: "Prints each event after a prefix.", threadsafe: true, stdout: true, options: [prefix] },
  (setup) => new Print(setup.get(prefix)),
);
