//! The plugin's `retry` block. It lives in the host, which does the sleeping and counts the attempts.

use std::time::Duration;

use crate::host::must_call;
use crate::{Outgoing, Value};

/// Returns the wait before retry `n`, counting from 0.
pub fn delay(n: u32) -> Duration {
    must_call("retry.delay", &[&n]).nanoseconds()
}

/// Reports whether an HTTP status is worth another attempt.
pub fn retryable(status: u16) -> bool {
    must_call("retry.retryable", &[&u32::from(status)]).first() == Value::Bool(true)
}

/// Sleeps before the next attempt. It reports false if the retries are used up or the pipeline is stopping.
pub fn wait() -> bool {
    must_call("retry.wait", &[]).first() == Value::Bool(true)
}

/// Calls `attempt` with the events, and again after each wait with those that are still pending.
pub fn run<'a>(events: &[Outgoing<'a>], mut attempt: impl FnMut(&[Outgoing<'a>])) {
    let mut pending = events.to_vec();
    while !pending.is_empty() {
        attempt(&pending);
        pending.retain(|event| event.is_pending());
        if !pending.is_empty() && !wait() {
            return;
        }
    }
}
