// Wasmpipe::HostedEvent, an event that stays in the host, and the fields that a filter's code names.
#ifndef EVENT_H
#define EVENT_H

#include <mruby.h>

#include "wasmpipe.h"

typedef struct known_field known_field;

// A hash table of the fields that are literals in one filter's code. It starts as zeros.
typedef struct {
  known_field *slots;
  uint32_t mask;
} field_table;

// Call it while configuring. The Hash says for each name whether it is to come with every event.
void declare_fields(mrb_state *mrb, field_table *table, mrb_value names);

// Starts a call of the filter with those fields and so many events. The events of earlier calls can no longer be used.
void begin_events(const field_table *table, uint32_t count);
mrb_value hosted_event(mrb_state *mrb, wp_event index);
bool is_cancelled(mrb_value event);

void define_event(mrb_state *mrb, struct RClass *wasmpipe);

#endif
