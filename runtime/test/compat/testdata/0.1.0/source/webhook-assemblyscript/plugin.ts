// An output that posts each batch as a JSON array.
import { Body, Events, Options, register, Request, Response, Sender } from "./wasmpipe";
export * from "./wasmpipe/exports";

const url = Options.string("url").required().grant("http").help("Where to post the events.");

// A sender retries under the output's policy, and reports on every event.
class Webhook extends Sender {
  constructor(private readonly request: Request) {
    super();
  }

  send(events: Events): Response {
    return this.request.send(new Body().array(events));
  }
}

register(
  { kind: "output", name: "webhook", version: "1.0.0", summary: "Posts each batch as a JSON array.", threadsafe: true, options: [url] },
  (setup) => new Webhook(new Request("POST", setup.get(url)).header("Content-Type", "application/json")),
);
