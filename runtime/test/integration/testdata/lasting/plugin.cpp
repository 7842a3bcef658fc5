// What a C++ plugin sets up once must last through large batches, and numbers must keep their value.
#define WASMPIPE_IMPLEMENTATION
#include "../../../../../sdk/c/wasmpipe.h"

static int64_t *const seen = static_cast<int64_t *>(wp_alloc(sizeof *seen));
static wp_value target;
static wp_column number;

constexpr wp_plugin plugin = {
    .name = "lasting",
    .configure = [](void *) -> const char * {
      target = wp_key(wp_field("out"), wp_string("values"));
      number = wp_read(wp_field("x"));
      return nullptr;
    },
    .filter = [](void *, wp_event event) {
      const wp_value x = wp_get(event, number), values[] = {wp_int(++*seen), wp_int(wp_to_int(x)), wp_bool(wp_to_float(x) > 0)};
      wp_set(event, target, wp_array(values, 3));
    },
};

WP_PLUGINS(&plugin);
