#include "event.h"

#include <mruby/array.h>
#include <mruby/class.h>
#include <mruby/hash.h>
#include <mruby/istruct.h>
#include <mruby/presym.h>
#include <mruby/string.h>
#include <string.h>

#include "values.h"

struct known_field {
  wp_value name, field;
  wp_column column;
  bool has_column;
  // One of 32 bits, chosen by the field's outermost key. Fields that overlap have the same one.
  uint32_t bit;
};

typedef struct {
  uint32_t index : 31, is_cancelled : 1;
  uint32_t call;
  // The bits of the fields that have been edited, whose columns are out of date.
  uint32_t edited;
} event_state;

static struct RClass *event_class, *timestamp_text_class;
static const field_table *fields;
static uint32_t current_call, given;

static inline uint32_t word_at(const char *text) {
  uint32_t word;
  memcpy(&word, text, sizeof word);
  return word;
}

static uint32_t hash_of(const char *text, size_t size) {
  uint32_t hash = (uint32_t)size;
  size_t at = 0;
  for (; at + 4 <= size; at += 4) hash = (hash ^ hash >> 15 ^ word_at(text + at)) * 0x9e3779b1U;
  for (; at < size; at++) hash = (hash ^ (uint8_t)text[at]) * 0x9e3779b1U;
  return hash ^ hash >> 16;
}

static uint32_t bit_of(wp_value name) {
  uint32_t start = 0;
  while (start < name.size && name.data[start] == '[') start++;
  uint32_t end = start;
  while (end < name.size && name.data[end] != ']') end++;
  return 1U << hash_of(name.data + start, end - start) % 29;
}

// Names are short, so a call of memcmp would cost more than the comparison.
static inline bool is_same(wp_value a, wp_value b) {
  if (a.size != b.size) return false;
  uint32_t same = 0;
  while (same + 4 <= a.size && word_at(a.data + same) == word_at(b.data + same)) same += 4;
  while (same < a.size && a.data[same] == b.data[same]) same++;
  return same == a.size;
}

static known_field *slot_for(const field_table *table, wp_value name) {
  for (uint32_t at = hash_of(name.data, name.size);; at++) {
    known_field *slot = &table->slots[at & table->mask];
    if (!slot->bit || is_same(slot->name, name)) return slot;
  }
}

static wp_value path_of(wp_value name) {
  name.kind = WP_BYTES;
  wp_value path = wp_array(&name, 1);
  path.kind = WP_PATH;
  return path;
}

void declare_fields(mrb_state *mrb, field_table *table, mrb_value names) {
  mrb_value keys = mrb_hash_keys(mrb, mrb_ensure_hash_type(mrb, names));
  while (table->mask < 2 * RARRAY_LEN(keys)) table->mask = 2 * table->mask + 1;
  table->slots = wp_alloc((table->mask + 1) * sizeof *table->slots);
  for (mrb_int i = 0; i < RARRAY_LEN(keys); i++) {
    mrb_value key = RARRAY_PTR(keys)[i];
    wp_value name = wp_keep(from_ruby(mrb, key));
    // To Ruby, a name holds no sprintf.
    wp_value field = memchr(name.data, '%', name.size) ? (wp_value){0} : wp_field(RSTRING_CSTR(mrb, key));
    known_field known = {name, field.kind == WP_HANDLE ? field : path_of(name), 0, mrb_test(mrb_hash_get(mrb, names, key)), bit_of(name)};
    if (known.has_column) known.column = wp_read(known.field);
    *slot_for(table, name) = known;
  }
}

void begin_events(const field_table *table, uint32_t count) {
  fields = table;
  given = count;
  current_call++;
}

static event_state *state_of(mrb_value event) { return mrb_istruct_ptr(event); }

mrb_value hosted_event(mrb_state *mrb, wp_event index) {
  mrb_value event = mrb_obj_value(mrb_obj_alloc(mrb, MRB_TT_ISTRUCT, event_class));
  *state_of(event) = (event_state){index, false, current_call, index < given ? 0 : UINT32_MAX};
  return event;
}

bool is_cancelled(mrb_value event) { return state_of(event)->is_cancelled; }

static event_state *live_state(mrb_state *mrb, mrb_value event) {
  event_state *state = state_of(event);
  if (state->call != current_call) mrb_raise(mrb, E_RUNTIME_ERROR, "this event has left the filter: keep event.clone or event.to_hash instead");
  return state;
}

// The text of a literal never moves or changes, so within a call its address says which field it names.
static const known_field *slot_for_literal(wp_value text) {
  static struct {
    const char *data;
    uint32_t size, call;
    const known_field *slot;
  } recent[32];
  __auto_type entry = &recent[(uintptr_t)text.data * 0x9e3779b1U >> 27];
  if (entry->data != text.data || entry->size != text.size || entry->call != current_call) {
    entry->data = text.data;
    entry->size = text.size;
    entry->call = current_call;
    entry->slot = slot_for(fields, text);
  }
  return entry->slot;
}

static known_field find(mrb_state *mrb, mrb_value name) {
  if (!mrb_string_p(name)) mrb_ensure_string_type(mrb, name);
  wp_value text = {WP_STRING, (uint32_t)RSTRING_LEN(name), RSTRING_PTR(name)};
  const known_field *slot = RSTR_NOFREE_P(mrb_str_ptr(name)) ? slot_for_literal(text) : slot_for(fields, text);
  return slot->bit ? *slot : (known_field){text, path_of(text), 0, false, bit_of(text)};
}

static wp_value read_source(mrb_state *mrb, const event_state *event, wp_value source) {
  wp_event index = event->index;
  wp_value request[] = {{WP_BYTES, sizeof index, (const char *)&index}, source}, value = {0};
  wp_value reply = call_host(mrb, "read", request, 2);
  wp_next(&reply, &value);
  return value;
}

static wp_value read_field(mrb_state *mrb, const event_state *event, const known_field *known) {
  return known->has_column && !(event->edited & known->bit) ? wp_get(event->index, known->column) : read_source(mrb, event, known->field);
}

// Reports whether a value is spelled as the host spells a time, such as 2024-03-05T10:00:00.000Z.
static bool is_time(wp_value value) {
  static const char shape[] = "0000-00-00T00:00:00.000000000";
  enum { MILLIS = 24, MICROS = 27, NANOS = 30 };
  if (value.kind != WP_STRING || (value.size != MILLIS && value.size != MICROS && value.size != NANOS)) return false;
  for (uint32_t i = 0; i + 1 < value.size; i++) {
    if (shape[i] == '0' ? value.data[i] < '0' || value.data[i] > '9' : value.data[i] != shape[i]) return false;
  }
  return value.data[value.size - 1] == 'Z';
}

static mrb_value get(mrb_state *mrb, mrb_value self) {
  wp_mark mark = wp_scratch_mark();
  known_field known = find(mrb, mrb_get_arg1(mrb));
  wp_value value = read_field(mrb, live_state(mrb, self), &known);
  mrb_value result = to_ruby(mrb, value);
  bool has_time = is_time(value);
  wp_scratch_release(mark);
  if (!has_time) return result;
  mrb_obj_ptr(result)->c = timestamp_text_class;
  bool is_timestamp = wp_equals(known.name, "@timestamp") || wp_equals(known.name, "[@timestamp]");
  return is_timestamp ? mrb_funcall_id(mrb, result, MRB_SYM(to_timestamp), 0) : result;
}

static mrb_value includes(mrb_state *mrb, mrb_value self) {
  wp_mark mark = wp_scratch_mark();
  known_field known = find(mrb, mrb_get_arg1(mrb));
  bool is_there = read_field(mrb, live_state(mrb, self), &known).kind != WP_MISSING;
  wp_scratch_release(mark);
  return mrb_bool_value(is_there);
}

static mrb_value set(mrb_state *mrb, mrb_value self) {
  if (mrb_get_argc(mrb) != 2) mrb_argnum_error(mrb, mrb_get_argc(mrb), 2, 2);
  mrb_value name = mrb_get_argv(mrb)[0], value = mrb_get_argv(mrb)[1];
  event_state *event = live_state(mrb, self);
  wp_mark mark = wp_scratch_mark();
  known_field known = find(mrb, name);
  event->edited |= known.bit;
  wp_set(event->index, known.field, from_ruby(mrb, value));
  wp_scratch_release(mark);
  return value;
}

// It takes keywords too, as the Hash that they are in event.set("a", "b" => 1).
static mrb_value set_any(mrb_state *mrb, mrb_value self) {
  if (mrb->c->ci->nk) mrb_get_args(mrb, "*!", &(const mrb_value *){NULL}, &(mrb_int){0});
  return set(mrb, self);
}

static mrb_value remove_field(mrb_state *mrb, mrb_value self) {
  mrb_value name = mrb_get_arg1(mrb), removed = get(mrb, self);
  wp_mark mark = wp_scratch_mark();
  known_field known = find(mrb, name);
  state_of(self)->edited |= known.bit;
  wp_remove(state_of(self)->index, known.field);
  wp_scratch_release(mark);
  return removed;
}

static mrb_value tag(mrb_state *mrb, mrb_value self) {
  const char *name;
  mrb_get_args(mrb, "z", &name);
  event_state *event = live_state(mrb, self);
  event->edited |= bit_of(wp_string("tags"));
  wp_tag(event->index, name);
  return mrb_nil_value();
}

// __read(source) reads a template's Handle or, given nil, the whole event.
static mrb_value read_any(mrb_state *mrb, mrb_value self) {
  mrb_value source = mrb_get_arg1(mrb);
  wp_mark mark = wp_scratch_mark();
  mrb_value result = to_ruby(mrb, read_source(mrb, live_state(mrb, self), mrb_nil_p(source) ? wp_root() : from_ruby(mrb, source)));
  wp_scratch_release(mark);
  return result;
}

// __store(key, value) takes the key as it is, and not as a reference.
static mrb_value store(mrb_state *mrb, mrb_value self) {
  mrb_value key, value;
  mrb_get_args(mrb, "So", &key, &value);
  event_state *event = live_state(mrb, self);
  wp_mark mark = wp_scratch_mark();
  event->edited = UINT32_MAX;
  wp_set(event->index, wp_key(wp_root(), from_ruby(mrb, key)), from_ruby(mrb, value));
  wp_scratch_release(mark);
  return self;
}

static mrb_value set_cancelled(mrb_state *mrb, mrb_value self) {
  state_of(self)->is_cancelled = mrb_test(mrb_get_arg1(mrb));
  return self;
}

static mrb_value cancelled(mrb_state *mrb, mrb_value self) {
  (void)mrb;
  return mrb_bool_value(is_cancelled(self));
}

static mrb_value unmatch(mrb_state *mrb, mrb_value self) {
  wp_unmatched(live_state(mrb, self)->index);
  return self;
}

static mrb_value drop(mrb_state *mrb, mrb_value self) {
  wp_drop(live_state(mrb, self)->index);
  return self;
}

static mrb_value copy(mrb_state *mrb, mrb_value self) { return hosted_event(mrb, wp_clone(live_state(mrb, self)->index)); }

// HostedEvent.after(event) adds an empty event after that one or, given nil, at the end.
static mrb_value add_after(mrb_state *mrb, mrb_value self) {
  (void)self;
  mrb_value event = mrb_get_arg1(mrb);
  return hosted_event(mrb, wp_emit(mrb_obj_class(mrb, event) == event_class ? live_state(mrb, event)->index : WP_ALL_EVENTS));
}

void define_event(mrb_state *mrb, struct RClass *wasmpipe) {
  struct RClass *base = mrb_define_class_under(mrb, mrb_define_module(mrb, "LogStash"), "Event", mrb->object_class);
  timestamp_text_class = mrb_define_class_under(mrb, wasmpipe, "TimestampText", mrb->string_class);
  event_class = mrb_define_class_under(mrb, wasmpipe, "HostedEvent", base);
  MRB_SET_INSTANCE_TT(event_class, MRB_TT_ISTRUCT);
  mrb_undef_class_method(mrb, event_class, "new");
  mrb_define_class_method(mrb, event_class, "after", add_after, MRB_ARGS_REQ(1));
  mrb_define_method(mrb, event_class, "get", get, MRB_ARGS_REQ(1));
  mrb_define_method(mrb, event_class, "set", set_any, MRB_ARGS_REQ(2));
  mrb_define_method(mrb, event_class, "include?", includes, MRB_ARGS_REQ(1));
  mrb_define_method(mrb, event_class, "remove", remove_field, MRB_ARGS_REQ(1));
  mrb_define_method(mrb, event_class, "tag", tag, MRB_ARGS_REQ(1));
  mrb_define_method(mrb, event_class, "cancelled?", cancelled, MRB_ARGS_NONE());
  mrb_define_method(mrb, event_class, "__cancel", set_cancelled, MRB_ARGS_REQ(1));
  mrb_define_method(mrb, event_class, "__read", read_any, MRB_ARGS_REQ(1));
  mrb_define_method(mrb, event_class, "__store", store, MRB_ARGS_REQ(2));
  mrb_define_method(mrb, event_class, "__unmatch", unmatch, MRB_ARGS_NONE());
  mrb_define_method(mrb, event_class, "__drop", drop, MRB_ARGS_NONE());
  mrb_define_method(mrb, event_class, "__copy", copy, MRB_ARGS_NONE());
}
