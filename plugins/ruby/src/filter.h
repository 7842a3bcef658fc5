// Runs a Wasmpipe::Filter as a plugin.
#ifndef FILTER_H
#define FILTER_H

#include <mruby.h>

#include "event.h"
#include "wasmpipe.h"

enum { MAX_OPTIONS = 16 };

typedef struct {
  // Each option is stored at its place in the plugin's list.
  wp_value options[MAX_OPTIONS];
  mrb_value object, handler, emitter, handles, added;
  field_table fields;
} filter_state;

// The class is one under Wasmpipe. It gets the options as a Hash.
const char *configure_filter(filter_state *filter, const char *class_name, const wp_option *options);
void run_filter(void *state, uint32_t count);
void flush_filter(void *state, bool is_final);
wp_value test_filter(void *state);
void close_filter(void *state);

#endif
