// A filter that sets the last octet of an IPv4 address to 0.
#define WASMPIPE_IMPLEMENTATION
#include "../../../../sdk/c/wasmpipe.h"

typedef struct {
  wp_value field;
  wp_column address;
} settings;

static const wp_option options[] = {
    {.name = "field", .type = "field", .offset = offsetof(settings, field), .required = true, .help = "The field that holds the address."},
    {0},
};

static const char *configure(void *state) {
  settings *s = (settings *)state;
  s->address = wp_read(s->field);
  return NULL;
}

// Returns where the last octet starts, or 0 if the text is no IPv4 address.
static uint32_t last_octet(wp_value text) {
  uint32_t start = 0, dots = 0, octet = 0;
  for (uint32_t i = 0; i < text.size; i++) {
    unsigned digit = (unsigned)(text.data[i] - '0');
    octet = 10 * octet + digit;
    if (text.data[i] == '.' && i > start) {
      start = i + 1, dots++, octet = 0;
    } else if (digit > 9 || octet > 255) {
      return 0;
    }
  }
  return dots == 3 && start < text.size ? start : 0;
}

static void mask(void *state, wp_event event) {
  const settings *s = (const settings *)state;
  wp_value ip = wp_get(event, s->address);
  uint32_t last = ip.kind == WP_STRING ? last_octet(ip) : 0;
  if (last == 0) {
    wp_unmatched(event);
    return;
  }
  char *masked = (char *)__builtin_memcpy(wp_scratch(last + 1), ip.data, last);
  masked[last] = '0';
  wp_set(event, s->field, wp_text(masked, last + 1));
}

static const wp_plugin mask_ip = {
    .name = "mask_ip", .version = "1.0.0", .summary = "Sets the last octet of an IPv4 address to 0.", .threadsafe = true,
    .options = options, .state_size = sizeof(settings), .configure = configure, .filter = mask,
};

WP_PLUGINS(&mask_ip);
