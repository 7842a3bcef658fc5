// HTTP requests to the origins that options grant.
import { call, Failure, Result } from "./host";
import { Body, Events, Output, Retry } from "./output";
import { Kind, Value, Writer } from "./value";

const MOST_EXCERPT = 1000;
// So that a server that is slow for good does not time out at every other request.
const SUCCESSES_TO_GROW = 8;

/** The host adds what the plugin's auth and tls blocks say. */
export class Request {
  gzip: bool = false;
  private readonly headers: Writer = new Writer();

  constructor(
    private readonly method: string,
    private readonly url: string,
  ) {}

  /** The header's text is the value and then the secret's, if there is one. */
  header(name: string, value: string, secret: Value | null = null): Request {
    const parts = [Value.of(value)];
    if (secret) parts.push(secret);
    this.headers.member(name, parts);
    return this;
  }

  send(body: Body = new Body()): Response {
    const headers = this.headers.finish(Kind.Array);
    return new Response(call("http.request", [Value.of(this.method), Value.of(this.url), headers, body.toValue(), Value.of(this.gzip)]));
  }
}

export class Response {
  constructor(readonly result: Result) {}

  /** Is 0 if there was no answer. */
  get status(): i32 {
    return <i32>this.result.value.toInt();
  }

  get ok(): bool {
    return this.status / 100 == 2;
  }

  header(name: string): string {
    return this.result.ok ? this.result.values[1].get(name.toLowerCase()).toString() : "";
  }

  text(): string {
    return this.result.ok ? this.result.values[2].toString() : "";
  }

  /** Returns the status and the start of the body, or why there was no answer. */
  reason(): string {
    if (!this.result.ok) return this.result.error;
    const excerpt = this.text().slice(0, MOST_EXCERPT).trim();
    return excerpt == "" ? `HTTP ${this.status}` : `HTTP ${this.status}: ${excerpt}`;
  }
}

/**
 * An output that delivers over HTTP. It halves a request that gets 400, 413 or 422 until only the guilty events are
 * rejected. After a time-out it sends fewer events at once, and more again as requests succeed.
 */
export abstract class Sender extends Output {
  private window: i32 = i32.MAX_VALUE;
  private successes: i32 = 0;
  // Once there is one, the rest wait for the next retry.
  private obstacle: string | null = null;

  /** Makes one request of the events. */
  abstract send(events: Events): Response;

  attempt(events: Events): void {
    this.obstacle = null;
    const window = min(this.window, events.length);
    for (let from = 0; from < events.length; from += window) this.sendPart(events.slice(from, from + window));
  }

  private sendPart(part: Events): void {
    const obstacle = this.obstacle;
    if (obstacle != null) {
      part.retry(obstacle);
      return;
    }
    const response = this.send(part);
    const status = response.status;
    this.resizeWindow(part.length, response);
    if (status == 0 || response.ok) {
      part.report(response.result);
    } else if (Retry.retryable(status)) {
      part.retry(response.reason());
    } else if (status != 400 && status != 413 && status != 422) {
      part.stall(response.reason());
    } else if (part.length == 1) {
      part.reject(response.reason());
    } else {
      this.sendPart(part.slice(0, part.length / 2));
      this.sendPart(part.slice(part.length / 2));
      return;
    }
    if (part.list[0].isPending) this.obstacle = response.reason();
  }

  private resizeWindow(sent: i32, response: Response): void {
    if (response.result.failedWith(Failure.Timeout)) {
      this.window = max(sent / 2, 1);
      this.successes = 0;
    } else if (response.ok && sent == this.window && ++this.successes == SUCCESSES_TO_GROW) {
      this.window += (sent + 1) / 2;
      this.successes = 0;
    }
  }
}
