// The text module has the filters whose work is a loop over bytes, which a Go guest runs several times slower.
#define WASMPIPE_IMPLEMENTATION
#define WASMPIPE_REACTOR
#include "wasmpipe.h"

extern const wp_plugin csv_plugin, kv_plugin, redact_plugin;

WP_PLUGINS(&csv_plugin, &kv_plugin, &redact_plugin);
