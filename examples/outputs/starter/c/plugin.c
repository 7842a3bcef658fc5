// An output that prints each event after a prefix.
#define WASMPIPE_IMPLEMENTATION
#include "../../../../sdk/c/wasmpipe.h"

typedef struct {
  wp_value prefix;
} settings;

static const wp_option options[] = {
    {.name = "prefix", .type = "string", .offset = offsetof(settings, prefix), .default_json = "\"\"", .help = "The text before each event."},
    {0},
};

static void print(void *state, wp_events pending) {
  const settings *s = state;
  wp_body body = {0};
  for (uint32_t i = 0; i < pending.count; i++) {
    wp_body_text(&body, s->prefix);
    wp_body_events(&body, (wp_events){pending.at + i, 1}, WP_BY_CODEC);
  }
  wp_report(pending, wp_write_stdout(&body));
}

// What fails is tried again under the output's retry policy.
static void deliver(void *state, wp_events events) { wp_retry_do(events, print, state); }

static const wp_plugin plugin = {
    .name = "starter", .version = "0.1.0", .summary = "Prints each event after a prefix.", .threadsafe = true,
    .writes_stdout = true, .options = options, .state_size = sizeof(settings), .output = deliver,
};

WP_PLUGINS(&plugin);
