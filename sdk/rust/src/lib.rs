//! Write wasmpipe filters and outputs in Rust.
//!
//! A plugin implements [`Plugin`] and either [`Filter`] or [`Output`], declares its options with
//! [`options!`] and is listed in [`export!`]. Build it as a `cdylib` for `wasm32-unknown-unknown`.

#![warn(missing_docs)]

mod event;
mod field;
pub mod host;
mod http;
mod options;
mod output;
mod parse;
mod plugin;
pub mod retry;
mod sender;
mod sys;
mod value;

pub use event::{Batch, Column, Event};
pub use field::{Expression, Field, Source, Template, Use};
pub use host::{Error, Failure, Level};
pub use http::{Compression, Request, Response};
pub use options::{Map, OptionType, Options, Secret, Size};
pub use output::{batch_id, report_loss, Body, Form, Outgoing, Report};
pub use parse::{parse_json, Grok, Regex, Status, TimeParser};
pub use plugin::{Filter, Info, Output, Plugin, Setup};
pub use sender::{Sender, Verdict};
pub use value::{Encode, Items, Members, OwnedValue, Value};

/// The result of a service, or of configuring.
pub type Result<T, E = Error> = std::result::Result<T, E>;

#[doc(hidden)]
pub mod internal {
    pub use crate::options::{read_option, OptionSpec};
    pub use crate::plugin::{close, configure, flush, manifest, process, Registration};
}
