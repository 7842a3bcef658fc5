// An output that posts each batch as a JSON array.
#define WASMPIPE_IMPLEMENTATION
#include "wasmpipe/wasmpipe.h"

typedef struct {
  wp_value url;
  wp_sender sender;
} settings;

static const wp_option options[] = {
    {.name = "url", .type = "string", .offset = offsetof(settings, url), .required = true, .grant = "http", .help = "Where to post the events."},
    {0},
};

static wp_response post(void *state, wp_events part) {
  wp_body body = {0};
  wp_body_array(&body, part);
  wp_header type = {.name = "Content-Type", .value = "application/json"};
  wp_request request = {.method = "POST", .url = ((settings *)state)->url, .headers = &type, .header_count = 1, .body = &body};
  return wp_http(&request);
}

// The sender retries under the output's policy, and reports on every event.
static void deliver(void *state, wp_events events) { wp_send(&((settings *)state)->sender, events, post, state); }

static const wp_plugin webhook = {
    .name = "webhook", .version = "1.0.0", .summary = "Posts each batch as a JSON array.", .threadsafe = true,
    .options = options, .state_size = sizeof(settings), .output = deliver,
};

WP_PLUGINS(&webhook);
