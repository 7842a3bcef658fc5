// Five plugins that use most of the SDK. ../README.md says what each must do.
import { Batch, Body, Column, count, digest, Event, Events, Field, Filter, Grok, Level, log, now, Options } from "../../../../sdk/assemblyscript";
import { Output, parseJson, readFile, Regex, register, Retry, Setup, Status, Template, TimeParser, Value } from "../../../../sdk/assemblyscript";
import { Form, reportLoss, Request, Response, Sender, Verdict } from "../../../../sdk/assemblyscript";
export * from "../../../../sdk/assemblyscript/exports";

const target = Options.field("target").required();
const greeting = Options.template("greeting").byDefault("hello %{name}");
const formula = Options.expression("formula").byDefault(7);
const mode = Options.string("mode").byDefault("fast").choices(["fast", "slow"]);
const amount = Options.int("count").byDefault(3);
const ratio = Options.number("ratio").byDefault(0.5);
const flag = Options.bool("flag").byDefault(true);
const wait = Options.duration("wait").byDefault("1s");
const limit = Options.size("limit").byDefault("1KiB");
const names = Options.strings("names").byDefault(["a"]);
const key = Options.secret("key");
const url = Options.string("url").required().grant("http");
const bucket = Options.string("bucket").required().grant("s3_bucket");
const endpoint = Options.string("endpoint").grant("s3_endpoint");

function field(name: string): Field {
  return Field.root().key(name);
}

function sumLists(lists: Map<string, Value>): Map<string, f64> {
  const sums = new Map<string, f64>();
  const keys = lists.keys();
  for (let i = 0; i < keys.length; i++) sums.set(keys[i], lists.get(keys[i]).items().reduce<f64>((sum, item) => sum + item.toFloat(), 0));
  return sums;
}

function explode(message: string): void {
  throw new Error(message);
}

class Tour extends Filter {
  private readonly target: Field;
  private readonly greeting: Template;
  private readonly action: Column;
  private readonly value: Column;
  private readonly grok: Grok = new Grok("%{WORD:verb} %{INT:[took][ms]:int}");
  private readonly times: TimeParser = new TimeParser(["dd.MM.yyyy"], "UTC");
  private readonly instants: TimeParser = new TimeParser(["UNIX_NS"], "UTC", 9);
  private readonly pair: Regex = new Regex("(\\w+)=(\\d+)");

  constructor(private readonly setup: Setup) {
    super();
    this.target = setup.get(target);
    this.greeting = setup.get(greeting);
    this.action = setup.read(field("action"));
    this.value = setup.read(field("value"));
    if (setup.get(amount) < 0) setup.refuse("count must not be negative");
  }

  process(batch: Batch): void {
    parseJson(field("json"), this.target);
    this.times.parse(field("day"), this.target);
    this.instants.parse(field("instant"), this.target);
    const statuses = this.grok.extract(field("line"));
    for (let i = 0; i < batch.length; i++) {
      if (statuses[i] == Status.NoMatch) batch.at(i).tag("no_match");
      this.event(batch.at(i));
    }
  }

  event(event: Event): void {
    const action = event.get(this.action).toString();
    const value = event.get(this.value);
    if (action == "options") {
      this.showOptions(event);
    } else if (action == "compute") {
      event.set(this.target, this.setup.get(formula));
    } else if (action == "copy") {
      event.set(this.target, value);
    } else if (action == "sum") {
      event.set(this.target, sumLists(value.members()));
    } else if (action == "edit") {
      event.rename(field("value"), this.target);
      event.add(this.target, "more");
      event.remove(field("action"));
      event.tag("new");
      event.untag("old");
    } else if (action == "split") {
      const items = value.items();
      for (let i = 0; i < items.length; i++) event.clone().set(field("value"), items[i]);
      event.emit().set(this.target, "end");
      event.drop();
    } else if (action == "find") {
      const groups = this.pair.exec(value.toString());
      event.set<string | null>(this.target, groups ? groups[2] : null);
    } else if (action == "digest") {
      const sum = digest("sha256", value.toBytes(), this.setup.has(key) ? this.setup.get(key) : null);
      event.set(this.target, sum.reduce<string>((hex, byte) => hex + byte.toString(16).padStart(2, "0"), ""));
    } else if (action == "clock") {
      event.set(this.target, now().getTime() / 1000);
    } else if (action == "read") {
      const file = readFile(value.toString());
      if (!file.ok) event.fail(file.error);
      event.set(this.target, file.value);
    } else if (action == "log") {
      log(Level.Warn, value.toString());
      count("logged", 2);
    } else if (action == "retry") {
      count("attempts");
      event.retry(`not yet, ${<i64>Retry.delay(0)} ms`);
    } else if (action == "panic") {
      explode(value.toString());
    } else {
      event.unmatched();
    }
  }

  private showOptions(event: Event): void {
    event.set(this.target.key("greeting"), this.greeting);
    event.set(this.target.key("mode"), this.setup.get(mode));
    event.set(this.target.key("count"), this.setup.get(amount));
    event.set(this.target.key("ratio"), this.setup.get(ratio));
    event.set(this.target.key("flag"), this.setup.get(flag));
    event.set(this.target.key("wait"), <i64>this.setup.get(wait));
    event.set(this.target.key("limit"), this.setup.get(limit));
    event.set(this.target.key("names"), this.setup.get(names));
  }
}

class Tally extends Filter {
  private seen: i64 = 0;

  constructor(setup: Setup) {
    super();
    setup.flushes();
  }

  event(event: Event): void {
    event.set(field("n"), ++this.seen);
  }

  flush(batch: Batch, isFinal: bool): void {
    if (isFinal) batch.emit().set(field("total"), this.seen);
  }
}

class Policy extends Output {
  attempt(events: Events): void {
    const body = new Body();
    for (let n = 0; n < 8; n++) body.text(`${<i64>Retry.delay(n)} `);
    body.text(`${Retry.retryable(503)} ${Retry.retryable(400)}\n`).events(events);
    events.report(body.events(events.slice(0, 1), Form.UnclosedJson).text(',"first":true}\n').writeStdout());
  }
}

class Judged extends Sender {
  constructor(private readonly request: Request) {
    super();
  }

  send(events: Events): Response {
    return this.request.send(new Body().array(events));
  }

  verdictOf(response: Response): Verdict {
    if (response.status == 409) return Verdict.Delivered;
    return response.status == 423 ? Verdict.Parked : response.verdict();
  }
}

class Stored extends Output {
  constructor(private readonly bucket: string) {
    super();
  }

  attempt(events: Events): void {
    const id = events.id();
    if (!id.ok) {
      events.report(id);
      return;
    }
    const body = new Body();
    for (let i = 0; i < events.length; i++) body.events(events.slice(i, i + 1), Form.Quoted).events(events.slice(i, i + 1), Form.AsValue);
    const request = new Request("PUT", `s3://${this.bucket}/${id.value.toString()}`);
    request.compression = "zstd";
    if (request.send(body).ok) {
      events.delivered();
      reportLoss(1, "one went astray");
    }
  }
}

register(
  {
    kind: "output",
    name: "stored",
    version: "1.0.0",
    summary: "Stores each batch as an object.",
    features: ["batch.id", "loss.report", "form.quoted", "http.compression", "grant.s3"],
    buffer: ["batch_events", "2"],
    options: [bucket, endpoint],
  },
  (setup) => new Stored(setup.get(bucket)),
);
register(
  {
    name: "tour",
    version: "1.0.0",
    summary: "Does what each event's action says.",
    threadsafe: true,
    features: ["filter.retry", "option.expression"],
    options: [target, greeting, formula, mode, amount, ratio, flag, wait, limit, names, key],
  },
  (setup) => new Tour(setup),
);
register({ name: "tally", version: "1.0.0", summary: "Numbers events, and emits their total at the end." }, (setup) => new Tally(setup));
register({ kind: "output", name: "policy", version: "1.0.0", summary: "Prints the retry policy before each batch.", stdout: true }, () => new Policy());
register(
  { kind: "output", name: "judged", version: "1.0.0", summary: "Posts events to a server whose statuses have meanings of their own.", options: [url] },
  (setup) => new Judged(new Request("POST", setup.get(url))),
);
