//! Typed options, and their description in the manifest.

use std::time::Duration;

use crate::value::{kind, nest, Object};
use crate::{Encode, Field, OwnedValue, Result, Template, Use, Value};

/// Declares a struct of options, against which the host checks pipeline files.
///
/// An option is required unless it has a default, written as JSON, or is an `Option`.
///
/// ```
/// wasmpipe::options! {
///     struct Options {
///         /// Where to post.
///         #[grant = "http"]
///         url: String,
///         /// How to write events.
///         #[choices = ["array", "lines"]]
///         format: String = "array",
///         token: Option<wasmpipe::Secret>,
///     }
/// }
/// ```
#[macro_export]
macro_rules! options {
    ($visibility:vis struct $name:ident {$(
        $(#[doc = $help:literal])*
        $(#[grant = $grant:literal])?
        $(#[choices = [$($choice:literal),*]])?
        $option:ident: $type:ty $(= $default:expr)?
    ),* $(,)?}) => {
        $visibility struct $name {
            $($(#[doc = $help])* $visibility $option: $type,)*
        }

        impl $crate::Options for $name {
            fn describe() -> Vec<$crate::internal::OptionSpec> {
                vec![$($crate::internal::OptionSpec {
                    name: stringify!($option),
                    kind: <$type as $crate::OptionType>::name(),
                    optional: <$type as $crate::OptionType>::OPTIONAL,
                    default: concat!($(stringify!($default))?),
                    help: concat!($($help),*),
                    grant: concat!($($grant)?),
                    choices: &[$($($choice),*)?],
                }),*]
            }

            fn read(_given: $crate::Value<'_>) -> $crate::Result<Self> {
                Ok($name { $($option: $crate::internal::read_option(_given, stringify!($option))?,)* })
            }
        }
    };
}

/// A plugin's options: a struct from [`options!`], or `()` for none.
pub trait Options: Sized {
    #[doc(hidden)]
    fn describe() -> Vec<OptionSpec>;
    #[doc(hidden)]
    fn read(given: Value<'_>) -> Result<Self>;
}

impl Options for () {
    fn describe() -> Vec<OptionSpec> {
        Vec::new()
    }

    fn read(_: Value<'_>) -> Result<()> {
        Ok(())
    }
}

#[doc(hidden)]
pub struct OptionSpec {
    pub name: &'static str,
    pub kind: String,
    pub optional: bool,
    pub default: &'static str,
    pub help: &'static str,
    pub grant: &'static str,
    pub choices: &'static [&'static str],
}

impl Encode for OptionSpec {
    fn encode(&self, out: &mut Vec<u8>) {
        let default = if self.default.is_empty() { Value::Missing } else { Value::Json(self.default) };
        Object(&[
            ("name", &self.name.trim_start_matches("r#")),
            ("type", &self.kind),
            ("required", &(!self.optional && self.default.is_empty())),
            ("default", &default),
            ("description", &self.help.trim()),
            ("grant", &self.grant),
            ("choices", &self.choices),
        ])
        .encode(out);
    }
}

#[doc(hidden)]
pub fn read_option<T: OptionType>(given: Value<'_>, name: &str) -> Result<T> {
    let name = name.trim_start_matches("r#");
    T::read(given.get(name)).map_err(|error| format!("{name}: {error}").into())
}

/// A type that an option can have.
pub trait OptionType: Sized {
    /// Whether the option may be left out.
    const OPTIONAL: bool = false;
    /// Returns the type's name in the manifest.
    fn name() -> String;
    /// Reads a value that the host has checked against that.
    fn read(value: Value<'_>) -> Result<Self>;
}

/// A number of bytes, which users may write as `"64MiB"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size(pub u64);

/// An option whose text the host keeps. It can go in a header, or key a digest.
#[derive(Clone, Copy, Debug)]
pub struct Secret(u32);

impl Encode for Secret {
    fn encode(&self, out: &mut Vec<u8>) {
        Value::Handle(self.0).encode(out);
    }
}

/// Keys and values, in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Map<T>(pub Vec<(String, T)>);

impl<T: Encode> Encode for Map<T> {
    fn encode(&self, out: &mut Vec<u8>) {
        nest(out, kind::OBJECT, |out| {
            for (key, value) in &self.0 {
                key.encode(out);
                value.encode(out);
            }
        });
    }
}

macro_rules! option_types {
    ($($type:ty = $name:literal: $value:ident => $read:expr,)*) => {$(
        impl OptionType for $type {
            fn name() -> String {
                $name.to_owned()
            }

            fn read($value: Value<'_>) -> Result<Self> {
                Ok($read)
            }
        }
    )*};
}

option_types! {
    String = "string": value => value.as_str().unwrap_or_default().to_owned(),
    bool = "bool": value => value == Value::Bool(true),
    i64 = "int": value => value.as_i64().unwrap_or_default(),
    f64 = "number": value => value.as_f64().unwrap_or_default(),
    Duration = "duration": value => Duration::from_nanos(value.as_i64().unwrap_or_default() as u64),
    Size = "size": value => Size(value.as_i64().unwrap_or_default() as u64),
    Field = "field": value => Field::new(value.as_str().unwrap_or_default())?,
    Template = "template": value => Template::new(value.as_str().unwrap_or_default(), Use::Text)?,
    crate::Expression = "expression": value => crate::Expression(value.handle()),
    Secret = "secret": value => Secret(value.handle()),
    OwnedValue = "any": value => value.keep(),
}

impl<T: OptionType> OptionType for Option<T> {
    const OPTIONAL: bool = true;

    fn name() -> String {
        T::name()
    }

    fn read(value: Value<'_>) -> Result<Self> {
        (value != Value::Missing).then(|| T::read(value)).transpose()
    }
}

impl<T: OptionType> OptionType for Vec<T> {
    fn name() -> String {
        format!("list({})", T::name())
    }

    fn read(value: Value<'_>) -> Result<Self> {
        value.items().map(T::read).collect()
    }
}

impl<T: OptionType> OptionType for Map<T> {
    fn name() -> String {
        format!("map({})", T::name())
    }

    fn read(value: Value<'_>) -> Result<Self> {
        value.members().map(|(key, member)| Ok((key.to_owned(), T::read(member)?))).collect::<Result<_>>().map(Map)
    }
}
