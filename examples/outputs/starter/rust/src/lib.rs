//! An output that prints each event after a prefix.

use wasmpipe::{retry, Body, Form, Info, Outgoing, Output, Plugin, Report, Result, Setup};

wasmpipe::options! {
    struct Options {
        /// The text before each event.
        prefix: String = "",
    }
}

struct Print(Options);

impl Plugin for Print {
    const INFO: Info = Info::new("starter", "0.1.0", "Prints each event after a prefix.").threadsafe().stdout();
    type Options = Options;

    fn configure(options: Options, _: &mut Setup) -> Result<Self> {
        Ok(Print(options))
    }
}

impl Output for Print {
    fn deliver(&mut self, events: &[Outgoing<'_>]) {
        // What fails is tried again under the output's retry policy.
        retry::run(events, |pending| {
            let body = pending.chunks(1).fold(Body::new(), |body, event| body.text(&self.0.prefix).events(event, Form::ByCodec));
            pending.report(body.write_stdout());
        });
    }
}

wasmpipe::export!(output Print);
