// A filter that, while it is closed, fails or traps on the events whose message an option names.
#define WASMPIPE_IMPLEMENTATION
#include "wasmpipe/wasmpipe.h"

typedef struct {
  wp_value fail, trap;
  bool closed;
  wp_column message;
} settings;

static const wp_option options[] = {
    {"fail", "string", offsetof(settings, fail), .default_json = "\"\""},
    {"trap", "string", offsetof(settings, trap), .default_json = "\"\""},
    {"closed", "bool", offsetof(settings, closed), .required = true},
    {0},
};

static bool same(wp_value a, wp_value b) {
  if (a.size != b.size) return false;
  for (uint32_t i = 0; i < a.size; i++)
    if (a.data[i] != b.data[i]) return false;
  return true;
}

static const char *configure(void *state) {
  ((settings *)state)->message = wp_read(wp_key(wp_root(), wp_string("message")));
  return NULL;
}

static void filter(void *state, wp_event event) {
  const settings *s = state;
  wp_value message = wp_get(event, s->message);
  if (s->closed && same(message, s->trap)) __builtin_trap();
  if (s->closed && same(message, s->fail)) wp_fail(event, "the gate is closed");
}

static const wp_plugin gate = {"gate", "1.0.0", "Fails some events while it is closed.", .threadsafe = true, .options = options,
                               .state_size = sizeof(settings), .configure = configure, .filter = filter};

WP_PLUGINS(&gate);
