#include "values.h"

#include <mruby/array.h>
#include <mruby/class.h>
#include <mruby/hash.h>
#include <mruby/internal.h>
#include <mruby/presym.h>
#include <mruby/string.h>
#include <mruby/variable.h>
#include <string.h>

#include "library.h"

enum { MAX_DEPTH = 200, SAFE_DIGITS = 18 };

static struct RClass *value_class;
static mrb_value handles;

static mrb_value wrap(mrb_state *mrb, wp_kind kind, mrb_value data) {
  mrb_value wrapped = mrb_obj_new(mrb, value_class, 0, NULL);
  mrb_iv_set(mrb, wrapped, MRB_IVSYM(kind), mrb_fixnum_value(kind));
  mrb_iv_set(mrb, wrapped, MRB_IVSYM(data), data);
  return wrapped;
}

static mrb_value number_to_ruby(mrb_state *mrb, wp_value number) {
  bool is_whole = true;
  for (uint32_t i = 0; i < number.size; i++) is_whole = is_whole && number.data[i] != '.' && number.data[i] <= '9';
  if (is_whole && number.size <= SAFE_DIGITS) return mrb_int_value(mrb, wp_to_int(number));
  if (is_whole) return mrb_str_to_integer(mrb, mrb_str_new(mrb, number.data, number.size), 10, false);
  return mrb_float_value(mrb, read_decimal(mrb, number.data, number.size));
}

static mrb_value container_to_ruby(mrb_state *mrb, wp_value rest) {
  mrb_value container = rest.kind == WP_ARRAY ? mrb_ary_new(mrb) : mrb_hash_new(mrb);
  int arena = mrb_gc_arena_save(mrb);
  for (wp_value item, member; wp_next(&rest, &item); mrb_gc_arena_restore(mrb, arena)) {
    mrb_value converted = to_ruby(mrb, item);
    if (rest.kind == WP_ARRAY) {
      mrb_ary_push(mrb, container, converted);
    } else if (wp_next(&rest, &member)) {
      // A Hash copies a key that is not frozen.
      mrb_hash_set(mrb, container, mrb_obj_freeze(mrb, converted), to_ruby(mrb, member));
    }
  }
  return container;
}

mrb_value to_ruby(mrb_state *mrb, wp_value value) {
  switch (value.kind) {
  case WP_MISSING:
  case WP_NULL: return mrb_nil_value();
  case WP_FALSE:
  case WP_TRUE: return mrb_bool_value(value.kind == WP_TRUE);
  case WP_NUMBER: return number_to_ruby(mrb, value);
  case WP_INT: return mrb_int_value(mrb, wp_to_int(value));
  case WP_FLOAT: return mrb_float_value(mrb, wp_to_float(value));
  case WP_STRING:
  case WP_BYTES: return mrb_str_new(mrb, value.data, value.size);
  case WP_ARRAY:
  case WP_OBJECT: return container_to_ruby(mrb, value);
  default: return wrap(mrb, value.kind, mrb_str_new(mrb, value.data, value.size));
  }
}

static wp_value text_of(wp_kind kind, mrb_value string) { return (wp_value){kind, (uint32_t)RSTRING_LEN(string), RSTRING_PTR(string)}; }

static wp_value convert(mrb_state *mrb, mrb_value value, int depth);

static wp_value convert_array(mrb_state *mrb, mrb_value array, int depth) {
  size_t count = (size_t)RARRAY_LEN(array);
  wp_value *items = wp_scratch(count * sizeof *items);
  for (size_t i = 0; i < count; i++) items[i] = convert(mrb, mrb_ary_entry(array, (mrb_int)i), depth + 1);
  return wp_array(items, count);
}

static wp_value convert_hash(mrb_state *mrb, mrb_value hash, int depth) {
  mrb_value keys = mrb_hash_keys(mrb, hash), members = mrb_hash_values(mrb, hash);
  size_t count = (size_t)RARRAY_LEN(keys);
  wp_value *items = wp_scratch(2 * count * sizeof *items);
  for (size_t i = 0; i < count; i++) {
    items[2 * i] = text_of(WP_STRING, mrb_obj_as_string(mrb, RARRAY_PTR(keys)[i]));
    items[2 * i + 1] = convert(mrb, RARRAY_PTR(members)[i], depth + 1);
  }
  return wp_object(items, count);
}

static wp_value convert(mrb_state *mrb, mrb_value value, int depth) {
  if (depth > MAX_DEPTH) mrb_raisef(mrb, E_ARGUMENT_ERROR, "a value holds itself, or nests deeper than %d levels", MAX_DEPTH);
  switch (mrb_type(value)) {
  case MRB_TT_STRING: return text_of(WP_STRING, value);
  case MRB_TT_INTEGER: return wp_int(mrb_integer(value));
  case MRB_TT_FLOAT: return wp_float(mrb_float(value));
  case MRB_TT_BIGINT: return text_of(WP_NUMBER, mrb_bint_to_s(mrb, value, 10));
  case MRB_TT_FALSE: return mrb_nil_p(value) ? wp_null() : wp_bool(false);
  case MRB_TT_TRUE: return wp_bool(true);
  case MRB_TT_ARRAY: return convert_array(mrb, value, depth);
  case MRB_TT_HASH: return convert_hash(mrb, value, depth);
  default:
    if (mrb_obj_class(mrb, value) != value_class) return convert(mrb, mrb_funcall_id(mrb, value, MRB_SYM(__to_field), 0), depth + 1);
    mrb_int kind = mrb_as_int(mrb, mrb_iv_get(mrb, value, MRB_IVSYM(kind)));
    return text_of((wp_kind)kind, mrb_ensure_string_type(mrb, mrb_iv_get(mrb, value, MRB_IVSYM(data))));
  }
}

wp_value from_ruby(mrb_state *mrb, mrb_value value) { return convert(mrb, value, 0); }

wp_value call_host(mrb_state *mrb, const char *service, const wp_value *request, size_t count) {
  wp_value reply = wp_call(service, request, count);
  if (reply.kind == WP_MISSING) mrb_raise(mrb, E_RUNTIME_ERROR, wp_error());
  return reply;
}

mrb_value filter_handles(mrb_state *mrb) {
  (void)mrb;
  return handles;
}

void use_handles(mrb_value those) { handles = those; }

// Wasmpipe.call(service, *values) returns the reply as an Array.
static mrb_value call(mrb_state *mrb, mrb_value self) {
  (void)self;
  const char *service;
  const mrb_value *values;
  mrb_int count;
  mrb_get_args(mrb, "z*", &service, &values, &count);
  wp_mark mark = wp_scratch_mark();
  wp_value *request = wp_scratch((size_t)count * sizeof *request);
  for (mrb_int i = 0; i < count; i++) request[i] = from_ruby(mrb, values[i]);
  mrb_value reply = to_ruby(mrb, call_host(mrb, service, request, (size_t)count));
  wp_scratch_release(mark);
  return reply;
}

static mrb_value bytes(mrb_state *mrb, mrb_value self) {
  (void)self;
  return wrap(mrb, WP_BYTES, mrb_ensure_string_type(mrb, mrb_get_arg1(mrb)));
}

// Wasmpipe.missing stands for no value, as the events of a search in texts of its own.
static mrb_value missing(mrb_state *mrb, mrb_value self) {
  (void)self;
  return wrap(mrb, WP_MISSING, mrb_str_new_lit(mrb, ""));
}

static mrb_value current_handles(mrb_state *mrb, mrb_value self) {
  (void)self;
  return filter_handles(mrb);
}

void define_values(mrb_state *mrb, struct RClass *wasmpipe) {
  value_class = mrb_define_class_under(mrb, wasmpipe, "Value", mrb->object_class);
  mrb_define_class_method(mrb, wasmpipe, "call", call, MRB_ARGS_ANY());
  mrb_define_class_method(mrb, wasmpipe, "bytes", bytes, MRB_ARGS_REQ(1));
  mrb_define_class_method(mrb, wasmpipe, "missing", missing, MRB_ARGS_NONE());
  mrb_define_class_method(mrb, wasmpipe, "handles", current_handles, MRB_ARGS_NONE());
}
