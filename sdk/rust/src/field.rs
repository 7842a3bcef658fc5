//! Names for what is in an event.

use crate::value::{kind, nest, put};
use crate::{host, Encode, Result, Value};

/// Something that has a value in each event: a [`Field`] or a [`Template`].
pub trait Source: Encode {}

/// A place in an event. As an option's type it takes a field reference, and as a value it stands for what is there.
#[derive(Clone, Debug)]
pub struct Field {
    handle: Option<u32>,
    steps: Vec<u8>,
}

impl Field {
    /// Compiles a reference such as `name` or `[outer][inner]`. Call it while configuring.
    pub fn new(reference: &str) -> Result<Field> {
        let handle = host::call("field.compile", &[&reference])?.first().handle();
        Ok(Field { handle: Some(handle), steps: Vec::new() })
    }

    /// The whole event, less its metadata.
    pub fn root() -> Field {
        Field { handle: None, steps: Vec::new() }
    }

    /// The member with exactly this name, for names that come from events.
    pub fn key(&self, name: &str) -> Field {
        let mut member = self.clone();
        put(&mut member.steps, kind::STRING, name.as_bytes());
        member
    }
}

impl Encode for Field {
    #[inline(always)]
    fn encode(&self, out: &mut Vec<u8>) {
        match self.handle {
            Some(handle) if self.steps.is_empty() => Value::Handle(handle).encode(out),
            _ => encode_path(self, out),
        }
    }
}

fn encode_path(field: &Field, out: &mut Vec<u8>) {
    nest(out, kind::PATH, |out| {
        field.handle.into_iter().for_each(|handle| Value::Handle(handle).encode(out));
        out.extend_from_slice(&field.steps);
    });
}

impl Source for Field {}

/// What a template's text is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    /// A missing field leaves its placeholder as written.
    Text,
    /// A missing field makes the whole value `Missing`.
    Name,
    /// As `Name`, with each field kept within one name of a file path.
    Path,
    /// As `Name`, with each field percent-encoded.
    Url,
}

/// Text with `%{field}` in it, which the host expands for each event.
#[derive(Clone, Debug)]
pub struct Template {
    handle: u32,
    source: String,
}

impl Template {
    /// Compiles a template. Call it while configuring.
    pub fn new(source: &str, purpose: Use) -> Result<Template> {
        let purpose = ["text", "name", "path", "url"][purpose as usize];
        let handle = host::call("template.compile", &[&source, &purpose])?.first().handle();
        Ok(Template { handle, source: source.to_owned() })
    }

    /// Returns the template as written.
    pub fn source(&self) -> &str {
        &self.source
    }
}

impl Encode for Template {
    fn encode(&self, out: &mut Vec<u8>) {
        Value::Handle(self.handle).encode(out);
    }
}

impl Source for Template {}

/// An option that the host computes for each event, such as `event.bytes / 1024`. Null and a failure read as
/// `Missing`. List `option.expression` in the plugin's features.
#[derive(Clone, Copy, Debug)]
pub struct Expression(pub(crate) u32);

impl Encode for Expression {
    fn encode(&self, out: &mut Vec<u8>) {
        Value::Handle(self.0).encode(out);
    }
}

impl Source for Expression {}
