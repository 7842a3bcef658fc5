//! Services that parse a whole batch in the host, far faster than a guest can.

use crate::host::{self, Reply};
use crate::value::Object;
use crate::{Encode, Field, Result, Source, Value};

/// How a service did on one event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It matched or parsed, and the result was assigned.
    Ok,
    /// It did not match or parse.
    NoMatch,
    /// The subject is missing or null.
    Missing,
    /// The subject is of a kind that the service cannot work on.
    WrongType,
    /// The pattern used up its steps.
    Timeout,
    /// A result could not be put at its target.
    Unassignable,
}

fn statuses(reply: &Reply) -> Vec<Status> {
    use Status::*;
    let known = [Ok, NoMatch, Missing, WrongType, Timeout, Unassignable];
    reply.first().bytes().iter().map(|&status| *known.get(usize::from(status)).unwrap_or(&NoMatch)).collect()
}

/// Parses the JSON in `source` into `target` in each event of the current batch. The root merges an object.
pub fn parse_json(source: &impl Source, target: &Field) -> Vec<Status> {
    statuses(&host::must_call("json.parse", &[&Value::Null, source, target]))
}

/// A grok pattern, whose captures go to the fields that it names.
pub struct Grok(u32);

impl Grok {
    /// Compiles a pattern. Call it while configuring.
    pub fn new(pattern: &str) -> Result<Grok> {
        let compiled = host::call("grok.compile", &[&pattern, &Object(&[])])?;
        let values: Vec<Value> = compiled.values().collect();
        let mut captures = Vec::new();
        for (group, described) in values[1..].chunks_exact(2).enumerate() {
            if let Some(name) = described[0].as_str().filter(|name| !name.is_empty()) {
                captures.push((group, Field::new(name)?, described[1]));
            }
        }
        let mut request: Vec<&dyn Encode> = vec![&values[0]];
        for (group, field, conversion) in &captures {
            request.extend::<[&dyn Encode; 5]>([group, field, conversion, &false, &false]);
        }
        Ok(Grok(host::call("pattern.bind", &request)?.first().handle()))
    }

    /// Matches `source` in each event of the current batch, and sets the captures.
    pub fn extract(&self, source: &impl Source) -> Vec<Status> {
        statuses(&host::must_call("pattern.extract", &[&Value::Null, source, &Value::Handle(self.0)]))
    }
}

/// A regular expression.
pub struct Regex(u32);

impl Regex {
    /// Compiles an expression. Call it while configuring.
    pub fn new(expression: &str) -> Result<Regex> {
        Ok(Regex(host::call("pattern.compile", &[&expression])?.first().handle()))
    }

    /// Returns the groups of the first match, from the whole match on. It fails if the search runs out of steps.
    pub fn captures<'a>(&self, text: &'a str) -> Result<Option<Vec<Option<&'a str>>>> {
        let reply = host::call("pattern.find", &[&Value::Missing, &vec![text], &Value::Handle(self.0), &1])?;
        let spans = reply.values().nth(2).map_or(&[][..], Value::bytes);
        let offset = |word: &[u8]| u32::from_le_bytes([word[0], word[1], word[2], word[3]]) as usize;
        match statuses(&reply)[0] {
            Status::Ok => Ok(Some(spans.chunks_exact(8).map(|span| text.get(offset(span)..offset(&span[4..]))).collect())),
            Status::Timeout => Err("the pattern used up its steps".into()),
            _ => Ok(None),
        }
    }
}

/// Reads times in the formats of the `date` filter.
pub struct TimeParser(u32);

impl TimeParser {
    /// Compiles formats. The zone is for times that name none, and `""` is the local one. Call it while configuring.
    pub fn new(formats: &[&str], zone: &str) -> Result<TimeParser> {
        TimeParser::with_decimals(formats, zone, 3)
    }

    /// Is [`new`](Self::new) for times that keep up to nine decimals of a second, instead of three.
    pub fn with_decimals(formats: &[&str], zone: &str, decimals: u32) -> Result<TimeParser> {
        Ok(TimeParser(host::call("time.compile", &[&formats, &"", &zone, &decimals])?.first().handle()))
    }

    /// Parses `source` into `target` in each event of the current batch.
    pub fn parse(&self, source: &impl Source, target: &Field) -> Vec<Status> {
        statuses(&host::must_call("time.parse", &[&Value::Null, source, target, &Value::Handle(self.0)]))
    }
}
