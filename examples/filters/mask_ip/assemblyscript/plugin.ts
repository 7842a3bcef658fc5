// A filter that sets the last octet of an IPv4 address to 0.
import { Column, Event, Field, Filter, Kind, Options, register, Setup } from "../../../../sdk/assemblyscript";
export * from "../../../../sdk/assemblyscript/exports";

const DOT: u8 = 0x2e;
const ZERO: u8 = 0x30;

const field = Options.field("field").required().help("The field that holds the address.");

/** Returns where the last octet starts, or 0 if the text is no IPv4 address. */
function lastOctet(text: Uint8Array): i32 {
  let start = 0;
  let dots = 0;
  let octet = 0;
  for (let i = 0; i < text.length; i++) {
    const digit = <u8>(text[i] - ZERO);
    octet = 10 * octet + digit;
    if (text[i] == DOT && i > start) {
      start = i + 1;
      dots++;
      octet = 0;
    } else if (digit > 9 || octet > 255) {
      return 0;
    }
  }
  return dots == 3 && start < text.length ? start : 0;
}

class MaskIp extends Filter {
  private readonly field: Field;
  private readonly address: Column;

  constructor(setup: Setup) {
    super();
    this.field = setup.get(field);
    this.address = setup.read(this.field);
  }

  event(event: Event): void {
    const ip = event.get(this.address);
    const text = ip.toBytes();
    const last = ip.kind == Kind.String ? lastOctet(text) : 0;
    if (last == 0) {
      event.unmatched();
      return;
    }
    text[last] = ZERO;
    event.set(this.field, text.subarray(0, last + 1));
  }
}

register(
  { name: "mask_ip", version: "1.0.0", summary: "Sets the last octet of an IPv4 address to 0.", threadsafe: true, options: [field] },
  (setup) => new MaskIp(setup),
);
