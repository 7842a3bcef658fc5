//! HTTP, to an origin that an option grants.

use crate::value::{kind, nest};
use crate::{host, retry, Body, Encode, Items, OwnedValue, Result, Secret, Value, Verdict};

/// How the host compresses a request's body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compression {
    /// Not at all.
    None,
    /// With gzip.
    Gzip,
    /// With Zstandard. List the feature `http.compression`.
    Zstd,
    /// With Snappy's block format. List the feature `http.compression`.
    Snappy,
}

/// A request. The host adds what the plugin's `auth` and `tls` blocks say.
pub struct Request<'a> {
    method: &'a str,
    url: &'a str,
    headers: Vec<u8>,
    compression: Compression,
}

impl<'a> Request<'a> {
    /// Starts a request.
    pub fn new(method: &'a str, url: &'a str) -> Request<'a> {
        Request { method, url, headers: Vec::new(), compression: Compression::None }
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

    /// Has the host compress the body with gzip.
    pub fn gzip(self) -> Request<'a> {
        self.compression(Compression::Gzip)
    }

    /// Has the host compress the body, and say so in `Content-Encoding` unless that header is given as empty.
    pub fn compression(self, compression: Compression) -> Request<'a> {
        Request { compression, ..self }
    }

    /// Waits for the answer. Any status is a response; an error means that there was none.
    pub fn send(&self, body: &Body) -> Result<Response> {
        let headers = Value::Array(Items(&self.headers));
        let compression = match self.compression {
            Compression::None => "none",
            Compression::Gzip => "gzip",
            Compression::Zstd => "zstd",
            Compression::Snappy => "snappy",
        };
        let is_gzip = self.compression == Compression::Gzip;
        let reply = host::call("http.request", &[&self.method, &self.url, &headers, body, &is_gzip, &compression])?;
        let mut values = reply.values();
        Ok(Response {
            status: values.take_one().as_i64().unwrap_or_default() as u16,
            headers: values.take_one().keep(),
            body: values.take_one().bytes().to_vec(),
            url: values.nth(1).and_then(Value::as_str).unwrap_or_default().to_owned(),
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
    url: String,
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

    /// Is [`reason`](Self::reason), followed by the request's URL without its query or what may be a token.
    pub fn reason_with_url(&self) -> String {
        format!("{} (from {})", self.reason(), self.url)
    }

    /// Returns `Delivered` for 2xx; `Retryable` for the policy's statuses; `Refused` for 400, 413 and 422;
    /// `Failed` for 500; and `Stalled` for anything else.
    pub fn verdict(&self) -> Verdict {
        match self.status {
            200..=299 => Verdict::Delivered,
            status if retry::retryable(status) => Verdict::Retryable,
            400 | 413 | 422 => Verdict::Refused,
            500 => Verdict::Failed,
            _ => Verdict::Stalled,
        }
    }

    pub(crate) fn asks_to_wait(&self) -> bool {
        self.status == 429 || self.header("retry-after").is_some_and(|value| !value.is_empty())
    }
}
