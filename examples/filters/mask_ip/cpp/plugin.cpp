// A filter that sets the last octet of an IPv4 address to 0.
#define WASMPIPE_IMPLEMENTATION
#include "../../../../sdk/c/wasmpipe.h"

namespace {

struct Masker {
  wp_value field;
  wp_column address;

  void mask(wp_event event) const {
    const wp_value ip = wp_get(event, address);
    uint32_t start = 0, dots = 0, octet = 0;
    bool valid = ip.kind == WP_STRING;
    for (uint32_t i = 0; valid && i < ip.size; i++) {
      if (ip.data[i] == '.' && i > start) {
        start = i + 1, dots++, octet = 0;
      } else {
        octet = 10 * octet + static_cast<uint32_t>(ip.data[i] - '0');
        valid = ip.data[i] >= '0' && ip.data[i] <= '9' && octet <= 255;
      }
    }
    if (!valid || dots != 3 || start == ip.size) return wp_unmatched(event);
    const wp_value parts[] = {wp_text(ip.data, start), wp_int(0)};
    wp_set(event, field, wp_join(parts, 2));
  }
};

constexpr wp_option options[] = {
    {.name = "field", .type = "field", .offset = offsetof(Masker, field), .required = true, .help = "The field that holds the address."},
    {},
};

constexpr wp_plugin mask_ip = {
    .name = "mask_ip", .version = "1.0.0", .summary = "Sets the last octet of an IPv4 address to 0.", .threadsafe = true,
    .options = options, .state_size = sizeof(Masker),
    .configure = [](void *state) -> const char * {
      auto *masker = static_cast<Masker *>(state);
      masker->address = wp_read(masker->field);
      return nullptr;
    },
    .filter = [](void *state, wp_event event) { static_cast<Masker *>(state)->mask(event); },
};

}  // namespace

WP_PLUGINS(&mask_ip);
