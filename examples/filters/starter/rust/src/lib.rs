//! A filter that puts a field in upper case.

use wasmpipe::{Column, Event, Field, Filter, Info, Plugin, Result, Setup, Value};

wasmpipe::options! {
    struct Options {
        /// The field to change.
        field: Field = "message",
    }
}

struct Shout {
    field: Field,
    text: Column,
}

impl Plugin for Shout {
    // Remove threadsafe() if the filter keeps anything from one event to the next.
    const INFO: Info = Info::new("starter", "0.1.0", "Puts a field in upper case.").threadsafe();
    type Options = Options;

    fn configure(options: Options, setup: &mut Setup) -> Result<Self> {
        Ok(Shout { text: setup.read(&options.field), field: options.field })
    }
}

impl Filter for Shout {
    fn event(&mut self, event: Event<'_>) {
        match event.get(self.text) {
            Value::String(text) => event.set(&self.field, text.to_uppercase()),
            _ => event.unmatched(),
        }
    }
}

wasmpipe::export!(filter Shout);
