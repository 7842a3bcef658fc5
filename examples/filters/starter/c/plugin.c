// A filter that puts the ASCII letters of a field in upper case.
#define WASMPIPE_IMPLEMENTATION
#include "../../../../sdk/c/wasmpipe.h"

typedef struct {
  wp_value field;
  wp_column text;
} settings;

static const wp_option options[] = {
    {.name = "field", .type = "field", .offset = offsetof(settings, field), .default_json = "\"message\"", .help = "The field to change."},
    {0},
};

static const char *configure(void *state) {
  settings *s = state;
  s->text = wp_read(s->field);
  return NULL;
}

static void shout(void *state, wp_event event) {
  const settings *s = state;
  wp_value text = wp_get(event, s->text);
  if (text.kind != WP_STRING) {
    wp_unmatched(event);
    return;
  }
  char *upper = wp_scratch(text.size);
  for (uint32_t i = 0; i < text.size; i++) {
    char c = text.data[i];
    upper[i] = (char)(c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c);
  }
  wp_set(event, s->field, wp_text(upper, text.size));
}

// Remove threadsafe if the filter keeps anything from one event to the next.
static const wp_plugin plugin = {
    .name = "starter", .version = "0.1.0", .summary = "Puts a field in upper case.", .threadsafe = true,
    .options = options, .state_size = sizeof(settings), .configure = configure, .filter = shout,
};

WP_PLUGINS(&plugin);
