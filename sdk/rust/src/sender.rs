//! Delivery over HTTP, and the search for what is to blame when it fails.

use crate::{host, retry, Failure, Outgoing, Report, Response, Result};

/// So that a server that is slow for good does not time out at every other request.
const SUCCESSES_TO_GROW: u32 = 8;
/// Ends an attempt at a server that fails whatever it is sent.
const FAILURES_TO_PAUSE: u32 = 3;
/// One in this many calls that end as `Failed` searches for a guilty event. Most such failures are outages.
const SEARCH_EVERY: u32 = 3;
/// The largest part that is searched in full while nothing succeeds.
const LARGEST_UNSAMPLED: usize = 2;

/// What a server's answer means for the events of a request. The first five are the methods of [`Report`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// The destination has them.
    Delivered,
    /// Another attempt may deliver them.
    Retryable,
    /// They are at fault.
    Rejected,
    /// They are sound, but quick retries will not help.
    Stalled,
    /// The destination may take them later.
    Parked,
    /// An event or a setting is at fault. One that is refused alone while others succeed is rejected; otherwise they are parked.
    Refused,
    /// The destination broke, perhaps on an event. Those that keep failing while others succeed are parked; otherwise they stall.
    Failed,
}

/// Delivers events over HTTP under the retry policy, and finds out whether the events or the destination are to
/// blame for a failure; see [`Verdict`]. After a time-out it sends fewer events at once, and more again as requests
/// succeed. Make one while configuring, and keep it.
#[derive(Default)]
pub struct Sender {
    judge: Option<fn(&Response) -> Verdict>,
    window: Option<usize>,
    successes: u32,
    /// The calls that ended as `Failed` since anything was delivered.
    failed_calls: u32,
}

impl Sender {
    /// Returns a sender that asks `judge` in place of [`Response::verdict`].
    pub fn with_judge(judge: fn(&Response) -> Verdict) -> Sender {
        Sender { judge: Some(judge), ..Sender::default() }
    }

    /// Has `send` make each request, and reports on every event.
    pub fn deliver<'a>(&mut self, events: &[Outgoing<'a>], mut send: impl FnMut(&[Outgoing<'a>]) -> Result<Response>) {
        if events.is_empty() {
            return;
        }
        let stack = vec![Part::new(events)];
        let mut sending = Sending { sender: self, stack, held: Vec::new(), failing: Vec::new(), has_delivered: false };
        sending.attempt(&mut send);
        while !sending.stack.is_empty() && retry::wait() {
            sending.attempt(&mut send);
        }
        sending.finish();
    }

    /// Returns the verdict and reason for the result of a request.
    fn judge(&self, result: &Result<Response>) -> (Verdict, String) {
        match result {
            Ok(response) => match self.judge.unwrap_or(Response::verdict)(response) {
                Verdict::Delivered => (Verdict::Delivered, String::new()),
                verdict => (verdict, response.reason_with_url()),
            },
            Err(error) if error.failure == Failure::Refused => (Verdict::Rejected, error.message.clone()),
            Err(error) => (Verdict::Retryable, error.message.clone()),
        }
    }

    fn resize_window(&mut self, sent: usize, result: &Result<Response>, verdict: Verdict) {
        if result.as_ref().is_err_and(|error| error.failure == Failure::Timeout) {
            self.window = Some((sent / 2).max(1));
            self.successes = 0;
        } else if verdict == Verdict::Delivered && self.window == Some(sent) {
            self.successes = (self.successes + 1) % SUCCESSES_TO_GROW;
            if self.successes == 0 {
                self.window = Some(sent + sent.div_ceil(2));
            }
        }
    }
}

/// Events that may share a request, with the verdict and reason of the last request that held them.
struct Part<'s, 'a> {
    events: &'s [Outgoing<'a>],
    verdict: Verdict,
    reason: String,
}

impl<'s, 'a> Part<'s, 'a> {
    fn new(events: &'s [Outgoing<'a>]) -> Self {
        Part { events, verdict: Verdict::Retryable, reason: String::new() }
    }

    fn split_at(self, at: usize) -> (Self, Self) {
        let (first, second) = self.events.split_at(at);
        (Part { events: first, verdict: self.verdict, reason: self.reason.clone() }, Part { events: second, ..self })
    }

    fn is_suspect(&self) -> bool {
        matches!(self.verdict, Verdict::Refused | Verdict::Failed)
    }

    /// Reports the verdict without the evidence of other events.
    fn report(&self) {
        match self.verdict {
            Verdict::Delivered => self.events.delivered(),
            Verdict::Retryable => self.events.retry(&self.reason),
            Verdict::Rejected => self.events.reject(&self.reason),
            Verdict::Stalled | Verdict::Failed => self.events.stall(&self.reason),
            Verdict::Parked | Verdict::Refused => self.events.park(&self.reason),
        }
    }
}

/// A sender's work on one call's events. It halves a refused request, but blames an event only once another has been
/// delivered. Until then it holds those that fail alone, and sends only one event of each remaining part.
struct Sending<'s, 'a> {
    sender: &'s mut Sender,
    /// What is still to be sent, with the next part last.
    stack: Vec<Part<'s, 'a>>,
    /// Waits for the first delivery, which puts it back on the stack.
    held: Vec<Part<'s, 'a>>,
    /// Has failed since a delivery. It is parked if the retries do not deliver it.
    failing: Vec<Part<'s, 'a>>,
    has_delivered: bool,
}

impl<'s, 'a> Sending<'s, 'a> {
    /// Sends the parts in order, and leaves on the stack what is to be retried.
    fn attempt(&mut self, send: &mut impl FnMut(&[Outgoing<'a>]) -> Result<Response>) {
        let mut retries = Vec::new();
        let mut failures = 0;
        while let Some(sent) = self.next() {
            let result = send(sent.events);
            let (verdict, reason) = self.sender.judge(&result);
            self.sender.resize_window(sent.events.len(), &result, verdict);
            if self.settle(Part { events: sent.events, verdict, reason }, sent.is_suspect(), &mut retries) {
                failures = 0;
                continue;
            }
            // One bad answer may be about its events alone, and should not cost the others their turn.
            failures += 1;
            match result {
                Ok(response) if failures < FAILURES_TO_PAUSE && !response.asks_to_wait() => {}
                Err(error) if host::was_unreachable() => {
                    // Any part would have failed, so they keep their order.
                    self.stack.iter().for_each(|unsent| unsent.events.retry(&error.message));
                    self.stack.extend(retries.into_iter().rev());
                    return;
                }
                _ => break,
            }
        }
        // The unsent go first, lest they starve. Left unreported, they do so in the host's next call too.
        self.stack.splice(..0, retries.into_iter().rev());
    }

    /// Takes the events of the next request off the stack.
    fn next(&mut self) -> Option<Part<'s, 'a>> {
        let mut part = self.stack.pop()?;
        if let Some(window) = self.sender.window.filter(|&window| window < part.events.len()) {
            let (first, rest) = part.split_at(window);
            self.stack.push(rest);
            part = first;
        }
        let count = part.events.len();
        if !self.held.is_empty() && part.is_suspect() && count > LARGEST_UNSAMPLED {
            let (rest, sample) = part.split_at(count - 1);
            self.held.push(rest);
            part = sample;
        }
        Some(part)
    }

    /// Acts on a request's verdict. It reports whether that was progress: a final report, or a step in the search.
    fn settle(&mut self, part: Part<'s, 'a>, was_suspect: bool, retries: &mut Vec<Part<'s, 'a>>) -> bool {
        let (count, verdict) = (part.events.len(), part.verdict);
        let searches =
            part.is_suspect() && (verdict == Verdict::Refused || self.sender.failed_calls % SEARCH_EVERY == SEARCH_EVERY - 1);
        if !part.is_suspect() {
            part.report();
            if verdict == Verdict::Retryable {
                retries.push(Part::new(part.events));
            } else if verdict == Verdict::Delivered {
                self.has_delivered = true;
                self.stack.extend(self.held.drain(..).rev());
            }
        } else if searches && count > 1 {
            let (first, second) = part.split_at(count / 2);
            self.stack.extend([second, first]);
        } else if !self.has_delivered {
            self.held.push(part);
        } else if verdict == Verdict::Refused {
            part.events.reject(&part.reason);
        } else {
            part.events.retry(&part.reason);
            retries.push(Part::new(part.events));
            self.failing.push(part);
        }
        match verdict {
            Verdict::Retryable | Verdict::Stalled => false,
            Verdict::Failed => searches && (count > 1 || was_suspect),
            _ => true,
        }
    }

    /// Reports on the events that were waiting for evidence.
    fn finish(self) {
        self.held.iter().for_each(Part::report);
        for part in &self.failing {
            part.events.iter().filter(|event| event.is_pending()).for_each(|&event| [event].park(&part.reason));
        }
        if self.has_delivered {
            self.sender.failed_calls = 0;
        } else if self.held.iter().any(|part| part.verdict == Verdict::Failed) {
            self.sender.failed_calls += 1;
        }
    }
}
