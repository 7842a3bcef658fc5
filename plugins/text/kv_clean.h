// Trims kv's keys or values, removes characters from them and changes their case.
#ifndef KV_CLEAN_H
#define KV_CLEAN_H

#include "buffer.h"

typedef struct character_class character_class;

typedef struct {
  bool is_active;
  character_class *trim, *remove;
  wp_value (*change_case)(wp_value text);
} cleaner;

// The side is "key" or "value". It returns NULL, or why the options are refused.
const char *configure_cleaner(cleaner *c, wp_value side, wp_value trim, wp_value remove, wp_value transform);
// A padded text gives a padded result.
wp_value clean(const cleaner *c, wp_value text);

#endif
