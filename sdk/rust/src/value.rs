//! Values as the ABI encodes them.

pub(crate) mod kind {
    pub const MISSING: u8 = 0;
    pub const NULL: u8 = 1;
    pub const FALSE: u8 = 2;
    pub const TRUE: u8 = 3;
    pub const NUMBER: u8 = 4;
    pub const STRING: u8 = 5;
    pub const ARRAY: u8 = 6;
    pub const OBJECT: u8 = 7;
    pub const INT: u8 = 8;
    pub const FLOAT: u8 = 9;
    pub const BYTES: u8 = 10;
    pub const JSON: u8 = 11;
    pub const HANDLE: u8 = 12;
    pub const EVENTS: u8 = 13;
    pub const PATH: u8 = 14;
}

/// A value of an event, an option or a service. Events hold only the variants up to `Object`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// There is no such field.
    Missing,
    /// JSON's null.
    Null,
    /// True or false.
    Bool(bool),
    /// A number, as it is spelled.
    Number(&'a str),
    /// Text.
    String(&'a str),
    /// An array.
    Array(Items<'a>),
    /// An object.
    Object(Members<'a>),
    /// A whole number.
    Int(i64),
    /// Any bytes.
    Bytes(&'a [u8]),
    /// JSON text, for the host to parse.
    Json(&'a str),
    /// Something that the host keeps.
    Handle(u32),
}

impl<'a> Value<'a> {
    /// Returns the text of a string.
    pub fn as_str(self) -> Option<&'a str> {
        match self {
            Value::String(text) => Some(text),
            _ => None,
        }
    }

    /// Returns a whole number that fits.
    pub fn as_i64(self) -> Option<i64> {
        match self {
            Value::Int(n) => Some(n),
            Value::Number(spelling) => spelling.parse().ok(),
            _ => None,
        }
    }

    /// Returns any number.
    pub fn as_f64(self) -> Option<f64> {
        match self {
            Value::Int(n) => Some(n as f64),
            Value::Number(spelling) => spelling.parse().ok(),
            _ => None,
        }
    }

    /// Returns an object's member, or `Missing`.
    pub fn get(self, key: &str) -> Value<'a> {
        self.members().find(|member| member.0 == key).map_or(Value::Missing, |member| member.1)
    }

    /// Returns the elements of an array, and none for anything else.
    pub fn items(self) -> Items<'a> {
        match self {
            Value::Array(items) => items,
            _ => Items(&[]),
        }
    }

    /// Returns the members of an object, and none for anything else.
    pub fn members(self) -> Members<'a> {
        match self {
            Value::Object(members) => members,
            _ => Members(Items(&[])),
        }
    }

    /// Returns a copy that outlives the call.
    pub fn keep(self) -> OwnedValue {
        let mut encoded = Vec::new();
        self.encode(&mut encoded);
        OwnedValue(encoded)
    }

    pub(crate) fn bytes(self) -> &'a [u8] {
        match self {
            Value::Bytes(bytes) => bytes,
            _ => &[],
        }
    }

    pub(crate) fn handle(self) -> u32 {
        match self {
            Value::Handle(handle) => handle,
            _ => 0,
        }
    }
}

/// A value with memory of its own.
#[derive(Clone, Debug, PartialEq)]
pub struct OwnedValue(pub(crate) Vec<u8>);

impl OwnedValue {
    /// Returns a view of it.
    pub fn value(&self) -> Value<'_> {
        Items(&self.0).take_one()
    }
}

/// The elements of an array.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Items<'a>(pub(crate) &'a [u8]);

impl<'a> Items<'a> {
    pub(crate) fn take_one(&mut self) -> Value<'a> {
        self.next().unwrap_or(Value::Missing)
    }
}

impl<'a> Iterator for Items<'a> {
    type Item = Value<'a>;

    #[inline]
    fn next(&mut self) -> Option<Value<'a>> {
        let (header, rest) = self.0.split_first_chunk()?;
        let header = u32::from_le_bytes(*header);
        let data;
        (data, self.0) = rest.split_at(header as usize >> 4);
        // SAFETY: the host sends these kinds as UTF-8, and Encode writes them from a str.
        let text = || unsafe { std::str::from_utf8_unchecked(data) };
        Some(match header as u8 & 15 {
            kind::NULL => Value::Null,
            kind::FALSE => Value::Bool(false),
            kind::TRUE => Value::Bool(true),
            kind::NUMBER => Value::Number(text()),
            kind::STRING => Value::String(text()),
            kind::ARRAY => Value::Array(Items(data)),
            kind::OBJECT => Value::Object(Members(Items(data))),
            kind::INT => Value::Int(i64::from_le_bytes(*data.first_chunk()?)),
            kind::BYTES => Value::Bytes(data),
            kind::JSON => Value::Json(text()),
            kind::HANDLE => Value::Handle(u32::from_le_bytes(*data.first_chunk()?)),
            _ => Value::Missing,
        })
    }
}

/// The keys and values of an object, in order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Members<'a>(Items<'a>);

impl<'a> Iterator for Members<'a> {
    type Item = (&'a str, Value<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        Some((self.0.next()?.as_str()?, self.0.next()?))
    }
}

/// Something that can be put in an event or sent to a service. Slices become arrays, and a
/// [`Map`](crate::Map) an object.
pub trait Encode {
    /// Appends one value.
    fn encode(&self, out: &mut Vec<u8>);
}

#[inline]
pub(crate) fn put(out: &mut Vec<u8>, kind: u8, data: &[u8]) {
    out.extend_from_slice(&((data.len() as u32) << 4 | u32::from(kind)).to_le_bytes());
    out.extend_from_slice(data);
}

/// Appends a value whose payload is what `fill` appends.
pub(crate) fn nest(out: &mut Vec<u8>, kind: u8, fill: impl FnOnce(&mut Vec<u8>)) {
    put(out, kind, &[]);
    let start = out.len();
    fill(out);
    let header = ((out.len() - start) as u32) << 4 | u32::from(kind);
    out[start - 4..start].copy_from_slice(&header.to_le_bytes());
}

impl Encode for Value<'_> {
    // Callers mostly know the variant, which leaves one arm.
    #[inline(always)]
    fn encode(&self, out: &mut Vec<u8>) {
        match *self {
            Value::Missing => put(out, kind::MISSING, &[]),
            Value::Null => put(out, kind::NULL, &[]),
            Value::Bool(truth) => put(out, if truth { kind::TRUE } else { kind::FALSE }, &[]),
            Value::Number(spelling) => put(out, kind::NUMBER, spelling.as_bytes()),
            Value::String(text) => put(out, kind::STRING, text.as_bytes()),
            Value::Array(items) => put(out, kind::ARRAY, items.0),
            Value::Object(members) => put(out, kind::OBJECT, members.0 .0),
            Value::Int(n) => put(out, kind::INT, &n.to_le_bytes()),
            Value::Bytes(bytes) => put(out, kind::BYTES, bytes),
            Value::Json(text) => put(out, kind::JSON, text.as_bytes()),
            Value::Handle(handle) => put(out, kind::HANDLE, &handle.to_le_bytes()),
        }
    }
}

macro_rules! encode_as {
    ($($type:ty: $this:ident => $value:expr,)*) => {$(
        impl Encode for $type {
            #[inline]
            fn encode(&self, out: &mut Vec<u8>) {
                let $this = self;
                $value.encode(out)
            }
        }
    )*};
}

encode_as! {
    str: text => Value::String(text),
    String: text => Value::String(text),
    bool: truth => Value::Bool(*truth),
    i64: n => Value::Int(*n),
    i32: n => Value::Int(i64::from(*n)),
    u32: n => Value::Int(i64::from(*n)),
    usize: n => Value::Int(*n as i64),
    OwnedValue: owned => owned.value(),
}

impl Encode for f64 {
    fn encode(&self, out: &mut Vec<u8>) {
        put(out, kind::FLOAT, &self.to_le_bytes());
    }
}

impl<T: Encode + ?Sized> Encode for &T {
    #[inline]
    fn encode(&self, out: &mut Vec<u8>) {
        (**self).encode(out);
    }
}

impl<T: Encode> Encode for Option<T> {
    fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Some(value) => value.encode(out),
            None => Value::Null.encode(out),
        }
    }
}

impl<T: Encode> Encode for [T] {
    fn encode(&self, out: &mut Vec<u8>) {
        nest(out, kind::ARRAY, |out| self.iter().for_each(|item| item.encode(out)));
    }
}

impl<T: Encode> Encode for Vec<T> {
    fn encode(&self, out: &mut Vec<u8>) {
        self[..].encode(out);
    }
}

/// An object of members of any types.
pub(crate) struct Object<'a>(pub &'a [(&'a str, &'a dyn Encode)]);

impl Encode for Object<'_> {
    fn encode(&self, out: &mut Vec<u8>) {
        nest(out, kind::OBJECT, |out| {
            for (key, value) in self.0 {
                key.encode(out);
                value.encode(out);
            }
        });
    }
}
