//! The host's services that need no batch. [`call`] reaches any other that the ABI describes.

use std::cell::Cell;
use std::fmt;
use std::time::{Duration, SystemTime};

use crate::{sys, Encode, Items, Result, Secret, Value};

/// What kind of failure a service had.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Failure {
    /// The same request may succeed later.
    Transient,
    /// It will always fail.
    Refused,
    /// The host has no such service.
    Unknown,
    /// The peer did not answer in time, and may have acted on the request.
    Timeout,
}

/// A service's failure, or a plugin's refusal of its options.
#[derive(Clone, Debug)]
pub struct Error {
    /// Says why.
    pub message: String,
    /// Says whether to try again.
    pub failure: Failure,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<String> for Error {
    fn from(message: String) -> Error {
        Error { message, failure: Failure::Refused }
    }
}

impl From<&str> for Error {
    fn from(message: &str) -> Error {
        message.to_owned().into()
    }
}

/// The result of a service.
pub struct Reply(Vec<u8>);

impl Reply {
    /// Returns its values.
    pub fn values(&self) -> Items<'_> {
        Items(&self.0)
    }

    /// Returns the first, or `Missing`.
    pub fn first(&self) -> Value<'_> {
        self.values().take_one()
    }

    pub(crate) fn nanoseconds(&self) -> Duration {
        Duration::from_nanos(self.first().as_i64().unwrap_or(0) as u64)
    }
}

thread_local! {
    /// Kept apart from `Failure`, since plugins count on such a failure being `Transient`.
    static UNREACHABLE: Cell<bool> = const { Cell::new(false) };
}

/// Reports whether the last service that failed could make no connection.
pub(crate) fn was_unreachable() -> bool {
    UNREACHABLE.get()
}

/// Runs a service by name.
pub fn call(service: &str, request: &[&dyn Encode]) -> Result<Reply> {
    let mut encoded = Vec::new();
    request.iter().for_each(|value| value.encode(&mut encoded));
    sys::call(service, &encoded).map(Reply).map_err(|failure| {
        let mut values = Items(&failure);
        let message = values.take_one().as_str().unwrap_or_default().to_owned();
        let code = values.take_one().as_i64();
        UNREACHABLE.set(code == Some(4));
        let failure = match code {
            Some(1) => Failure::Refused,
            Some(2) => Failure::Unknown,
            Some(3) => Failure::Timeout,
            _ => Failure::Transient,
        };
        Error { message, failure }
    })
}

/// For services that fail only when misused.
pub(crate) fn must_call(service: &str, request: &[&dyn Encode]) -> Reply {
    call(service, request).unwrap_or_else(|error| panic!("{service}: {error}"))
}

/// The severity of a line in the log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Level {
    Debug,
    Info,
    Warn,
    Error,
}

/// Writes a line to wasmpipe's log, under the plugin's id.
pub fn log(level: Level, message: &str) {
    must_call("log", &[&(level as i32), &message]);
}

/// Adds to a counter of the plugin's own, which the API and `/metrics` show.
pub fn count(name: &str, amount: u32) {
    must_call("counter.add", &[&name, &amount]);
}

/// Returns the pipeline's clock.
pub fn now() -> SystemTime {
    SystemTime::UNIX_EPOCH + must_call("clock", &[]).nanoseconds()
}

/// Waits without using up the call's time limit. It fails if a shutdown cuts it short.
pub fn sleep(duration: Duration) -> Result<()> {
    call("sleep", &[&i64::try_from(duration.as_nanos()).unwrap_or(i64::MAX)]).map(drop)
}

/// Returns the bytes of a file that an option grants.
pub fn read_file(path: &str) -> Result<Vec<u8>> {
    Ok(call("file.read", &[&path])?.first().bytes().to_vec())
}

/// Returns a digest by `md5`, `sha1`, `sha256`, `sha384` or `sha512`; with a key, an HMAC.
pub fn digest(algorithm: &str, key: Option<Secret>, data: &[u8]) -> Result<Vec<u8>> {
    Ok(call("digest", &[&algorithm, &key, &vec![Value::Bytes(data)]])?.first().bytes().to_vec())
}
