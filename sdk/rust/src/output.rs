//! The events that an output delivers, and its reports on them.

use std::cell::Cell;

use crate::value::{kind, put};
use crate::{host, sys, Batch, Column, Encode, Failure, Result, Value};

/// One event to deliver.
#[derive(Clone, Copy)]
pub struct Outgoing<'a> {
    batch: &'a Batch,
    index: u32,
}

impl<'a> Outgoing<'a> {
    pub(crate) fn all_of(batch: &'a mut Batch) -> Vec<Outgoing<'a>> {
        let count = batch.events().len();
        batch.pending = vec![Cell::new(true); count];
        let batch = &*batch;
        (0..count as u32).map(|index| Outgoing { batch, index }).collect()
    }

    /// Returns a value that [`Setup::read`](crate::Setup::read) asked for.
    pub fn get(self, column: Column) -> Value<'a> {
        self.batch.value(self.index, column)
    }

    /// Reports whether the event is unreported or retryable.
    pub fn is_pending(self) -> bool {
        self.batch.pending[self.index as usize].get()
    }
}

/// Returns 32 hexadecimal digits that name these events of this batch, at each retry and, with a persisted buffer,
/// after a restart. List the feature `batch.id`.
pub fn batch_id(events: &[Outgoing<'_>]) -> Result<String> {
    let indexes: Vec<u8> = events.iter().flat_map(|event| event.index.to_le_bytes()).collect();
    let reply = host::call("batch.id", &[&Value::Bytes(&indexes)])?;
    Ok(reply.values().take_one().as_str().unwrap_or_default().to_owned())
}

/// Says that the destination took a request, but dropped so many of its events without saying which.
/// List the feature `loss.report`.
pub fn report_loss(events: usize, reason: &str) {
    host::must_call("loss.report", &[&events, &reason]);
}

/// Verdicts on a slice of events. One left unreported is retryable.
pub trait Report {
    /// The destination has them.
    fn delivered(&self);
    /// Another attempt may deliver them.
    fn retry(&self, reason: &str);
    /// The destination refuses the events themselves, so they become dead letters.
    fn reject(&self, reason: &str);
    /// They are sound, but quick retries will not help, so they meet `on_exhausted` at once.
    fn stall(&self, reason: &str);

    /// The destination may take them later, so they become dead letters that the sweeper offers again, whatever
    /// `on_exhausted` says. An implementation of your own that lacks this method stalls them.
    fn park(&self, reason: &str) {
        self.stall(reason);
    }

    /// Says what a service's result means.
    fn report(&self, result: Result<()>) {
        match result {
            Ok(()) => self.delivered(),
            Err(error) if error.failure == Failure::Refused => self.reject(&error.message),
            Err(error) => self.retry(&error.message),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Op {
    Delivered = 32,
    Retryable,
    Rejected,
    Stalled,
    Parked,
}

fn judge(events: &[Outgoing<'_>], op: Op, reason: Option<&str>) {
    for event in events {
        event.batch.pending[event.index as usize].set(op == Op::Retryable);
        sys::edit(event.index, op as u8, |out| reason.iter().for_each(|reason| reason.encode(out)));
    }
}

impl Report for [Outgoing<'_>] {
    fn delivered(&self) {
        judge(self, Op::Delivered, None);
    }

    fn retry(&self, reason: &str) {
        judge(self, Op::Retryable, Some(reason));
    }

    fn reject(&self, reason: &str) {
        judge(self, Op::Rejected, Some(reason));
    }

    fn stall(&self, reason: &str) {
        judge(self, Op::Stalled, Some(reason));
    }

    fn park(&self, reason: &str) {
        judge(self, Op::Parked, Some(reason));
    }
}

/// How events are written into a [`Body`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A line for each, by the output's codec.
    ByCodec = 0,
    /// A line of JSON for each.
    JsonLines = 1,
    /// JSON, with nothing between or after.
    BareJson = 3,
}

/// Bytes to send: text, and events that the host writes out, so that they never pass through the guest.
#[derive(Clone, Debug, Default)]
pub struct Body(Vec<u8>);

impl Body {
    /// Returns an empty body.
    pub fn new() -> Body {
        Body::default()
    }

    /// Appends text or bytes.
    pub fn text(mut self, text: impl AsRef<[u8]>) -> Body {
        put(&mut self.0, kind::BYTES, text.as_ref());
        self
    }

    /// Appends events.
    pub fn events(self, events: &[Outgoing<'_>], form: Form) -> Body {
        self.events_in(events, form as u32)
    }

    /// Appends an event as JSON without its closing brace, so that members can follow.
    pub fn unclosed(self, event: Outgoing<'_>) -> Body {
        const UNCLOSED_JSON: u32 = 9;
        self.events_in(&[event], UNCLOSED_JSON)
    }

    /// Appends the codec's text for an event as a JSON string. List the feature `form.quoted`.
    pub fn quoted(self, event: Outgoing<'_>) -> Body {
        const QUOTED: u32 = 18;
        self.events_in(&[event], QUOTED)
    }

    /// Appends the event itself if the codec writes JSON, and is otherwise [`quoted`](Self::quoted).
    pub fn value(self, event: Outgoing<'_>) -> Body {
        const AS_VALUE: u32 = 50;
        self.events_in(&[event], AS_VALUE)
    }

    fn events_in(mut self, events: &[Outgoing<'_>], form: u32) -> Body {
        for run in events.chunk_by(|a, b| a.index + 1 == b.index) {
            let words = [run[0].index, run[0].index + run.len() as u32, form];
            put(&mut self.0, kind::EVENTS, &words.map(u32::to_le_bytes).concat());
        }
        self
    }

    /// Appends events as one JSON array.
    pub fn array(mut self, events: &[Outgoing<'_>]) -> Body {
        self = self.text("[");
        for (i, event) in events.iter().enumerate() {
            self = self.text(if i > 0 { "," } else { "" }).events(&[*event], Form::BareJson);
        }
        self.text("]")
    }

    /// Writes the body to standard output. It needs [`Info::stdout`](crate::Info::stdout).
    pub fn write_stdout(&self) -> Result<()> {
        host::call("stdout.write", &[self]).map(drop)
    }

    /// Adds the body to a file that an option grants.
    pub fn append_to_file(&self, path: &str) -> Result<()> {
        host::call("file.append", &[&path, self]).map(drop)
    }

    /// Writes the body to a `host:port` that an option grants.
    pub fn write_tcp(&self, address: &str) -> Result<()> {
        host::call("tcp.write", &[&address, self]).map(drop)
    }
}

impl Encode for Body {
    fn encode(&self, out: &mut Vec<u8>) {
        put(out, kind::ARRAY, &self.0);
    }
}
