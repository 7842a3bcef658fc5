// HTTP requests to the origins that options grant.
import { call, Failure, Result } from "./host";
import { Body, Retry } from "./output";
import { Kind, Value, Writer } from "./value";

const MOST_EXCERPT = 1000;

/** What a server's answer means for the events of a request. The first five are the reports of Events. */
export enum Verdict {
  Delivered,
  Retryable,
  Rejected,
  Stalled,
  Parked,
  /** An event or a setting is at fault. One that is refused alone while others succeed is rejected; otherwise they are parked. */
  Refused,
  /** The destination broke, perhaps on an event. Those that keep failing while others succeed are parked; otherwise they stall. */
  Failed,
}

/** The host adds what the plugin's auth and tls blocks say. */
export class Request {
  gzip: bool = false;
  /** If set, it takes the place of gzip: "none", "gzip", "zstd" or "snappy". List the feature "http.compression". */
  compression: string = "";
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
    const request = [Value.of(this.method), Value.of(this.url), headers, body.toValue(), Value.of(this.gzip)];
    if (this.compression != "") request.push(Value.of(this.compression));
    return new Response(call("http.request", request));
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

  /** Is reason, followed by the request's URL without its query or what may be a token. */
  reasonWithUrl(): string {
    return this.result.ok ? `${this.reason()} (from ${this.result.values[4].toString()})` : this.reason();
  }

  /**
   * Returns Delivered for 2xx; Retryable for the policy's statuses and for no answer; Refused for 400, 413 and 422;
   * Failed for 500; Rejected for a request that the host refuses; and Stalled for anything else.
   */
  verdict(): Verdict {
    if (!this.result.ok) return this.result.failedWith(Failure.Refused) ? Verdict.Rejected : Verdict.Retryable;
    const status = this.status;
    if (this.ok) return Verdict.Delivered;
    if (Retry.retryable(status)) return Verdict.Retryable;
    if (status == 400 || status == 413 || status == 422) return Verdict.Refused;
    return status == 500 ? Verdict.Failed : Verdict.Stalled;
  }
}
