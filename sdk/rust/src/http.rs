//! HTTP, to an origin that an option grants.

use crate::value::{kind, nest};
use crate::{host, retry, Body, Encode, Failure, Items, Outgoing, OwnedValue, Report, Result, Secret, Value};

/// A request. The host adds what the plugin's `auth` and `tls` blocks say.
pub struct Request<'a> {
    method: &'a str,
    url: &'a str,
    headers: Vec<u8>,
    gzip: bool,
}

impl<'a> Request<'a> {
    /// Starts a request.
    pub fn new(method: &'a str, url: &'a str) -> Request<'a> {
        Request { method, url, headers: Vec::new(), gzip: false }
    }

    /// Adds a header.
    pub fn header(self, name: &str, value: &str) -> Request<'a> {
        self.header_of(name, &[&value])
    }

    /// Adds a header whose text is a prefix and then a secret's.
    pub fn secret_header(self, name: &str, prefix: &str, secret: Secret) -> Request<'a> {
        self.header_of(name, &[&prefix, &secret])
    }

    fn header_of(mut self, name: &str, parts: &[&dyn Encode]) -> Request<'a> {
        name.encode(&mut self.headers);
        nest(&mut self.headers, kind::ARRAY, |out| parts.iter().for_each(|part| part.encode(out)));
        self
    }

    /// Has the host compress the body.
    pub fn gzip(self) -> Request<'a> {
        Request { gzip: true, ..self }
    }

    /// Waits for the answer. Any status is a response; an error means that there was none.
    pub fn send(&self, body: &Body) -> Result<Response> {
        let headers = Value::Array(Items(&self.headers));
        let reply = host::call("http.request", &[&self.method, &self.url, &headers, body, &self.gzip])?;
        let mut values = reply.values();
        Ok(Response {
            status: values.take_one().as_i64().unwrap_or_default() as u16,
            headers: values.take_one().keep(),
            body: values.take_one().bytes().to_vec(),
        })
    }
}

/// A server's answer, with credentials and secrets blanked out.
pub struct Response {
    /// The status code.
    pub status: u16,
    /// The body, decompressed.
    pub body: Vec<u8>,
    headers: OwnedValue,
}

impl Response {
    /// Returns a header's value.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.value().get(&name.to_ascii_lowercase()).as_str()
    }

    /// Returns the status and the start of the body, on one line.
    pub fn reason(&self) -> String {
        let start = String::from_utf8_lossy(&self.body[..self.body.len().min(1000)]);
        let words = start.split_whitespace().collect::<Vec<_>>().join(" ");
        format!("HTTP {}{}{words}", self.status, if words.is_empty() { "" } else { ": " })
    }

    fn refuses_events(&self) -> bool {
        matches!(self.status, 400 | 413 | 422) && !retry::retryable(self.status)
    }
}

const SUCCESSES_TO_GROW: u32 = 8;

/// Delivers events over HTTP under the retry policy. It halves a request that gets 400, 413 or 422
/// until only the guilty events are rejected. After a time-out it sends fewer events at once, and
/// more again as requests succeed. Make one while configuring, and keep it.
#[derive(Default)]
pub struct Sender {
    window: Option<usize>,
    successes: u32,
}

impl Sender {
    /// Has `send` make each request, and reports on every event.
    pub fn deliver<'a>(&mut self, events: &[Outgoing<'a>], mut send: impl FnMut(&[Outgoing<'a>]) -> Result<Response>) {
        retry::run(events, |pending| {
            let mut parts: Vec<_> = pending.chunks(self.window.unwrap_or(usize::MAX)).rev().collect();
            while let Some(part) = parts.pop() {
                match send(part) {
                    Ok(response) if part.len() > 1 && response.refuses_events() => {
                        let (first, second) = part.split_at(part.len() / 2);
                        parts.extend([second, first]);
                    }
                    result => {
                        if let Some(reason) = self.settle(part, result) {
                            parts.drain(..).for_each(|unsent| unsent.retry(&reason));
                        }
                    }
                }
            }
        });
    }

    /// Returns a reason if the rest should wait for the next retry.
    fn settle(&mut self, part: &[Outgoing<'_>], result: Result<Response>) -> Option<String> {
        let reason = match &result {
            Ok(response) => response.reason(),
            Err(error) => error.message.clone(),
        };
        match result {
            Ok(response) if response.status / 100 == 2 => {
                part.delivered();
                self.note_success(part.len());
            }
            Ok(response) if response.refuses_events() => part.reject(&reason),
            Ok(response) if retry::retryable(response.status) => part.retry(&reason),
            Ok(_) => part.stall(&reason),
            Err(error) => {
                if error.failure == Failure::Timeout {
                    *self = Sender { window: Some((part.len() / 2).max(1)), successes: 0 };
                }
                part.report(Err(error));
            }
        }
        part[0].is_pending().then_some(reason)
    }

    fn note_success(&mut self, events: usize) {
        self.successes += u32::from(self.window == Some(events));
        if self.successes == SUCCESSES_TO_GROW {
            *self = Sender { window: Some(events + events.div_ceil(2)), successes: 0 };
        }
    }
}
