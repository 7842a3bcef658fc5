//! A filter that sets the last octet of an IPv4 address to 0.

use wasmpipe::{Column, Event, Field, Filter, Info, Plugin, Result, Setup};

wasmpipe::options! {
    struct Options {
        /// The field that holds the address.
        field: Field,
    }
}

struct MaskIp {
    field: Field,
    address: Column,
    masked: String,
}

impl Plugin for MaskIp {
    const INFO: Info = Info::new("mask_ip", "1.0.0", "Sets the last octet of an IPv4 address to 0.").threadsafe();
    type Options = Options;

    fn configure(options: Options, setup: &mut Setup) -> Result<Self> {
        Ok(MaskIp { address: setup.read(&options.field), field: options.field, masked: String::new() })
    }
}

impl Filter for MaskIp {
    fn event(&mut self, event: Event<'_>) {
        let Some(network) = event.get(self.address).as_str().and_then(first_three_octets) else {
            return event.unmatched();
        };
        self.masked.clear();
        self.masked.push_str(network);
        self.masked.push('0');
        event.set(&self.field, &self.masked);
    }
}

/// Returns an IPv4 address up to its last dot, and nothing for any other text.
fn first_three_octets(text: &str) -> Option<&str> {
    let (mut start, mut dots, mut octet) = (0, 0, 0);
    for (i, byte) in text.bytes().enumerate() {
        match byte {
            b'.' if i > start => (start, dots, octet) = (i + 1, dots + 1, 0),
            b'0'..=b'9' => octet = Some(octet * 10 + u32::from(byte - b'0')).filter(|&n| n <= 255)?,
            _ => return None,
        }
    }
    (dots == 3 && start < text.len()).then(|| &text[..start])
}

wasmpipe::export!(filter MaskIp);
