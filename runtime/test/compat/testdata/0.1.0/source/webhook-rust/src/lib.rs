//! An output that posts each batch as a JSON array.

use wasmpipe::{Body, Info, Outgoing, Output, Plugin, Request, Result, Sender, Setup};

wasmpipe::options! {
    struct Options {
        /// Where to post the events.
        #[grant = "http"]
        url: String,
    }
}

struct Webhook {
    url: String,
    sender: Sender,
}

impl Plugin for Webhook {
    const INFO: Info = Info::new("webhook", "1.0.0", "Posts each batch as a JSON array.").threadsafe();
    type Options = Options;

    fn configure(options: Options, _: &mut Setup) -> Result<Self> {
        Ok(Webhook { url: options.url, sender: Sender::default() })
    }
}

impl Output for Webhook {
    fn deliver(&mut self, events: &[Outgoing<'_>]) {
        let request = Request::new("POST", &self.url).header("Content-Type", "application/json");
        // The sender retries under the output's policy, and reports on every event.
        self.sender.deliver(events, |part| request.send(&Body::new().array(part)));
    }
}

wasmpipe::export!(output Webhook);
