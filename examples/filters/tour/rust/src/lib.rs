//! Five plugins that use most of the SDK. ../README.md says what each must do.

use std::time::{Duration, UNIX_EPOCH};

use wasmpipe::{batch_id, report_loss, Compression};
use wasmpipe::{host, parse_json, retry, Batch, Body, Column, Event, Field, Filter, Form, Grok, Info, Level, Map, Outgoing};
use wasmpipe::{Output, Plugin, Regex, Report, Request, Response, Result, Secret, Sender, Setup, Size, Status};
use wasmpipe::{Template, TimeParser, Value, Verdict};

wasmpipe::options! {
    struct Options {
        target: Field,
        greeting: Template = "hello %{name}",
        formula: wasmpipe::Expression = 7,
        #[choices = ["fast", "slow"]]
        mode: String = "fast",
        count: i64 = 3,
        ratio: f64 = 0.5,
        flag: bool = true,
        wait: Duration = "1s",
        limit: Size = "1KiB",
        names: Vec<String> = ["a"],
        key: Option<Secret>,
    }
}

struct Tour {
    options: Options,
    action: Column,
    value: Column,
    grok: Grok,
    times: TimeParser,
    instants: TimeParser,
    pair: Regex,
}

fn field(name: &str) -> Field {
    Field::root().key(name)
}

impl Plugin for Tour {
    const INFO: Info = Info::new("tour", "1.0.0", "Does what each event's action says.")
        .threadsafe()
        .features(&["filter.retry", "option.expression"]);
    type Options = Options;

    fn configure(options: Options, setup: &mut Setup) -> Result<Self> {
        if options.count < 0 {
            return Err("count must not be negative".into());
        }
        Ok(Tour {
            options,
            action: setup.read(&field("action")),
            value: setup.read(&field("value")),
            grok: Grok::new("%{WORD:verb} %{INT:[took][ms]:int}")?,
            times: TimeParser::new(&["dd.MM.yyyy"], "UTC")?,
            instants: TimeParser::with_decimals(&["UNIX_NS"], "UTC", 9)?,
            pair: Regex::new(r"(\w+)=(\d+)")?,
        })
    }
}

impl Filter for Tour {
    fn batch(&mut self, batch: &Batch) {
        parse_json(&field("json"), &self.options.target);
        self.times.parse(&field("day"), &self.options.target);
        self.instants.parse(&field("instant"), &self.options.target);
        for (event, status) in batch.events().zip(self.grok.extract(&field("line"))) {
            if status == Status::NoMatch {
                event.tag("no_match");
            }
            if let Err(error) = self.act(event) {
                event.fail(&error.message);
            }
        }
    }
}

impl Tour {
    fn act(&self, event: Event<'_>) -> Result<()> {
        let (o, value) = (&self.options, event.get(self.value));
        let text = value.as_str().unwrap_or_default();
        match event.get(self.action).as_str().unwrap_or_default() {
            "options" => {
                event.set(&o.target.key("greeting"), &o.greeting);
                event.set(&o.target.key("mode"), &o.mode);
                event.set(&o.target.key("count"), o.count);
                event.set(&o.target.key("ratio"), o.ratio);
                event.set(&o.target.key("flag"), o.flag);
                event.set(&o.target.key("wait"), o.wait.as_millis() as i64);
                event.set(&o.target.key("limit"), o.limit.0 as i64);
                event.set(&o.target.key("names"), &o.names);
            }
            "compute" => event.set(&o.target, o.formula),
            "copy" => event.set(&o.target, value),
            "sum" => {
                let sums = value
                    .members()
                    .map(|(key, list)| (key.to_owned(), list.items().filter_map(Value::as_f64).fold(0.0, |a, b| a + b)));
                event.set(&o.target, Map(sums.collect()));
            }
            "edit" => {
                event.rename(&field("value"), &o.target);
                event.add(&o.target, "more");
                event.remove(&field("action"));
                event.tag("new");
                event.untag("old");
            }
            "split" => {
                value.items().for_each(|item| event.duplicate().set(&field("value"), item));
                event.emit().set(&o.target, "end");
                event.discard();
            }
            "find" => event.set(&o.target, self.pair.captures(text)?.map(|groups| groups[2])),
            "digest" => {
                let digest = host::digest("sha256", o.key, text.as_bytes())?;
                event.set(&o.target, digest.iter().map(|byte| format!("{byte:02x}")).collect::<String>());
            }
            "clock" => event.set(&o.target, host::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs() as i64)),
            "read" => event.set(&o.target, Value::Bytes(&host::read_file(text)?)),
            "log" => {
                host::log(Level::Warn, text);
                host::count("logged", 2);
            }
            "retry" => {
                host::count("attempts", 1);
                event.retry(&format!("not yet, {} ms", retry::delay(0).as_millis()));
            }
            "panic" => explode(text),
            _ => event.unmatched(),
        }
        Ok(())
    }
}

#[inline(never)]
fn explode(message: &str) {
    panic!("{message}");
}

struct Tally(usize);

impl Plugin for Tally {
    const INFO: Info = Info::new("tally", "1.0.0", "Numbers events, and emits their total at the end.");
    type Options = ();

    fn configure((): (), setup: &mut Setup) -> Result<Self> {
        setup.flushes();
        Ok(Tally(0))
    }

    fn flush(&mut self, batch: &Batch, is_final: bool) {
        if is_final {
            batch.emit().set(&field("total"), self.0);
        }
    }
}

impl Filter for Tally {
    fn event(&mut self, event: Event<'_>) {
        self.0 += 1;
        event.set(&field("n"), self.0);
    }
}

struct Policy;

impl Plugin for Policy {
    const INFO: Info = Info::new("policy", "1.0.0", "Prints the retry policy before each batch.").stdout();
    type Options = ();

    fn configure((): (), _: &mut Setup) -> Result<Self> {
        Ok(Policy)
    }
}

impl Output for Policy {
    fn deliver(&mut self, events: &[Outgoing<'_>]) {
        if events.is_empty() {
            return;
        }
        let delays: String = (0..8).map(|n| format!("{} ", retry::delay(n).as_millis())).collect();
        let line = format!("{delays}{} {}\n", retry::retryable(503), retry::retryable(400));
        let body = Body::new().text(line).events(events, Form::ByCodec);
        events.report(body.unclosed(events[0]).text(",\"first\":true}\n").write_stdout());
    }
}

wasmpipe::options! {
    struct JudgedOptions {
        #[grant = "http"]
        url: String,
    }
}

struct Judged {
    url: String,
    sender: Sender,
}

fn judge(response: &Response) -> Verdict {
    match response.status {
        409 => Verdict::Delivered,
        423 => Verdict::Parked,
        _ => response.verdict(),
    }
}

impl Plugin for Judged {
    const INFO: Info = Info::new("judged", "1.0.0", "Posts events to a server whose statuses have meanings of their own.");
    type Options = JudgedOptions;

    fn configure(options: JudgedOptions, _: &mut Setup) -> Result<Self> {
        Ok(Judged { url: options.url, sender: Sender::with_judge(judge) })
    }
}

impl Output for Judged {
    fn deliver(&mut self, events: &[Outgoing<'_>]) {
        let request = Request::new("POST", &self.url);
        self.sender.deliver(events, |part| request.send(&Body::new().array(part)));
    }
}

wasmpipe::options! {
    struct StoredOptions {
        #[grant = "s3_bucket"]
        bucket: String,
        #[grant = "s3_endpoint"]
        endpoint: Option<String>,
    }
}

struct Stored(StoredOptions);

impl Plugin for Stored {
    const INFO: Info = Info::new("stored", "1.0.0", "Stores each batch as an object.")
        .features(&["batch.id", "loss.report", "form.quoted", "http.compression", "grant.s3"])
        .buffer(&[("batch_events", "2")]);
    type Options = StoredOptions;

    fn configure(options: StoredOptions, _: &mut Setup) -> Result<Self> {
        Ok(Stored(options))
    }
}

impl Output for Stored {
    fn deliver(&mut self, events: &[Outgoing<'_>]) {
        let body = events.iter().fold(Body::new(), |body, &event| body.quoted(event).value(event));
        let answer = batch_id(events).and_then(|id| {
            Request::new("PUT", &format!("s3://{}/{id}", self.0.bucket)).compression(Compression::Zstd).send(&body)
        });
        if answer.is_ok_and(|response| response.status == 200) {
            events.delivered();
            report_loss(1, "one went astray");
        }
    }
}

wasmpipe::export!(filter Tour, filter Tally, output Policy, output Judged, output Stored);
