// Delivery over HTTP, and the search for what is to blame when it fails.
import { Failure } from "./host";
import { Response, Verdict } from "./http";
import { Events, Output, Retry } from "./output";

// So that a server that is slow for good does not time out at every other request.
const SUCCESSES_TO_GROW = 8;
// Ends an attempt at a server that fails whatever it is sent.
const FAILURES_TO_PAUSE = 3;
// One in this many calls that end as Failed searches for a guilty event. Most such failures are outages.
const SEARCH_EVERY = 3;
// The largest part that is searched in full while nothing succeeds.
const LARGEST_UNSAMPLED = 2;

/**
 * An output that delivers over HTTP, and finds out whether the events or the destination are to blame for a failure;
 * see Verdict. After a time-out it sends fewer events at once, and more again as requests succeed.
 */
export abstract class Sender extends Output {
  private readonly senderState: SenderState = new SenderState();

  /** Makes one request of the events. */
  abstract send(events: Events): Response;

  /** Override it for a protocol whose statuses mean something else. */
  verdictOf(response: Response): Verdict {
    return response.verdict();
  }

  /** Makes the policy's retries too, so that a request that was refused is not put together again. */
  attempt(events: Events): void {
    if (events.length > 0) new Sending(this, this.senderState).run(events);
  }
}

/** What a sender remembers from call to call. */
class SenderState {
  window: i32 = i32.MAX_VALUE;
  successes: i32 = 0;
  /** The calls that ended as Failed since anything was delivered. */
  failedCalls: i32 = 0;

  resizeWindow(sent: i32, response: Response, verdict: Verdict): void {
    if (response.result.failedWith(Failure.Timeout)) {
      this.window = max(sent / 2, 1);
      this.successes = 0;
    } else if (verdict == Verdict.Delivered && sent == this.window) {
      this.successes = (this.successes + 1) % SUCCESSES_TO_GROW;
      if (this.successes == 0) this.window += (sent + 1) / 2;
    }
  }
}

/** Events that may share a request, with the verdict and reason of the last request that held them. */
class Part {
  constructor(
    readonly events: Events,
    readonly verdict: Verdict = Verdict.Retryable,
    readonly reason: string = "",
  ) {}

  get isSuspect(): bool {
    return this.verdict == Verdict.Refused || this.verdict == Verdict.Failed;
  }

  slice(from: i32, to: i32 = i32.MAX_VALUE): Part {
    return new Part(this.events.slice(from, to), this.verdict, this.reason);
  }

  /** Reports the verdict without the evidence of other events. */
  report(): void {
    if (this.verdict == Verdict.Delivered) this.events.delivered();
    else if (this.verdict == Verdict.Rejected) this.events.reject(this.reason);
    else if (this.verdict == Verdict.Stalled || this.verdict == Verdict.Failed) this.events.stall(this.reason);
    else if (this.verdict == Verdict.Parked || this.verdict == Verdict.Refused) this.events.park(this.reason);
    else this.events.retry(this.reason);
  }
}

/**
 * A sender's work on one call's events. It halves a refused request, but blames an event only once another has been
 * delivered. Until then it holds those that fail alone, and sends only one event of each remaining part.
 */
class Sending {
  // What is still to be sent, with the next part last.
  private stack: Part[] = [];
  // Waits for the first delivery, which puts it back on the stack.
  private readonly held: Part[] = [];
  // Has failed since a delivery. It is parked if the retries do not deliver it.
  private readonly failing: Part[] = [];
  private hasDelivered: bool = false;

  constructor(
    private readonly sender: Sender,
    private readonly state: SenderState,
  ) {}

  run(events: Events): void {
    this.stack.push(new Part(events));
    this.attempt();
    while (this.stack.length > 0 && Retry.wait()) this.attempt();
    this.held.forEach((part) => part.report());
    this.failing.forEach((part) => part.events.pending().park(part.reason));
    if (this.hasDelivered) this.state.failedCalls = 0;
    else if (this.held.some((part) => part.verdict == Verdict.Failed)) this.state.failedCalls++;
  }

  /** Sends the parts in order, and leaves on the stack what is to be retried. */
  private attempt(): void {
    const retries: Part[] = [];
    let failures = 0;
    while (this.stack.length > 0) {
      const sent = this.next();
      const response = this.sender.send(sent.events);
      const verdict = response.result.ok ? this.sender.verdictOf(response) : response.verdict();
      const reason = verdict == Verdict.Delivered ? "" : response.reasonWithUrl();
      this.state.resizeWindow(sent.events.length, response, verdict);
      if (this.settle(new Part(sent.events, verdict, reason), sent.isSuspect, retries)) {
        failures = 0;
        continue;
      }
      if (response.result.failedWith(Failure.Unreachable)) {
        // Any part would have failed, so they keep their order.
        for (let i = 0; i < this.stack.length; i++) this.stack[i].events.retry(reason);
        this.stack = this.stack.concat(retries.reverse());
        return;
      }
      // One bad answer may be about its events alone, and should not cost the others their turn.
      failures++;
      if (!response.result.ok || failures == FAILURES_TO_PAUSE || response.status == 429 || response.header("Retry-After") != "") break;
    }
    // The unsent go first, lest they starve. Left unreported, they do so in the host's next call too.
    this.stack = retries.reverse().concat(this.stack);
  }

  /** Takes the events of the next request off the stack. */
  private next(): Part {
    let part = this.stack.pop();
    if (part.events.length > this.state.window) {
      this.stack.push(part.slice(this.state.window));
      part = part.slice(0, this.state.window);
    }
    const count = part.events.length;
    if (this.held.length > 0 && part.isSuspect && count > LARGEST_UNSAMPLED) {
      this.held.push(part.slice(0, count - 1));
      return part.slice(count - 1);
    }
    return part;
  }

  /** Acts on a request's verdict. It reports whether that was progress: a final report, or a step in the search. */
  private settle(part: Part, wasSuspect: bool, retries: Part[]): bool {
    const count = part.events.length;
    const verdict = part.verdict;
    const searches = verdict == Verdict.Refused || this.state.failedCalls % SEARCH_EVERY == SEARCH_EVERY - 1;
    if (!part.isSuspect) {
      part.report();
      if (verdict == Verdict.Retryable) retries.push(new Part(part.events));
      if (verdict == Verdict.Delivered) this.hasDelivered = true;
      while (this.hasDelivered && this.held.length > 0) this.stack.push(this.held.pop());
    } else if (searches && count > 1) {
      this.stack.push(part.slice(count / 2));
      this.stack.push(part.slice(0, count / 2));
    } else if (!this.hasDelivered) {
      this.held.push(part);
    } else if (verdict == Verdict.Refused) {
      part.events.reject(part.reason);
    } else {
      part.events.retry(part.reason);
      retries.push(new Part(part.events));
      this.failing.push(part);
    }
    if (verdict == Verdict.Failed) return searches && (count > 1 || wasSuspect);
    return verdict != Verdict.Retryable && verdict != Verdict.Stalled;
  }
}
