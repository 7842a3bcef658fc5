// What the filters' manifests have in common.
#ifndef OPTIONS_H
#define OPTIONS_H

#include "wasmpipe.h"

#define JSON(...) #__VA_ARGS__

// The start of an option that is stored in the member of the same name.
#define OPTION(state, member, its_type) .name = #member, .type = (its_type), .offset = offsetof(state, member)

#define ECS_OPTION(state)                                                                              \
  {OPTION(state, ecs_compatibility, "string"), .choices_json = JSON(["disabled", "v1", "v8"]), \
   .help = "Accepted for Logstash's sake. It changes nothing in this filter."}

#define FILTER_ADVICE                                                                     \
  JSON({"periodic_flush": "Remove it: a filter that holds events is flushed every second.", \
        "enable_metric": "Remove it: metrics are always collected."})

#endif
