#include "filter.h"

#include <mruby/array.h>
#include <mruby/error.h>
#include <mruby/hash.h>
#include <mruby/presym.h>
#include <mruby/string.h>
#include <mruby/variable.h>
#include <string.h>

#include "interpreter.h"
#include "values.h"

static filter_state *running;
static mrb_sym last_match;

static mrb_state *enter(filter_state *filter, uint32_t count) {
  mrb_state *mrb = interpreter();
  running = filter;
  use_handles(filter->handles);
  begin_events(&filter->fields, count);
  mrb_gc_arena_restore(mrb, 0);
  return mrb;
}

// Calls one of the filter's own methods, which are written to let no exception out.
static mrb_value send(mrb_state *mrb, mrb_sym method, mrb_int count, const mrb_value *arguments) {
  mrb_value result = mrb_funcall_argv(mrb, running->object, method, count, arguments);
  if (!mrb->exc) return result;
  mrb_value error = mrb_obj_value(mrb->exc);
  mrb->exc = NULL;
  WP_PANIC(from_ruby(mrb, mrb_inspect(mrb, error)));
}

static mrb_value option_to_ruby(mrb_state *mrb, const wp_option *option, const wp_value *stored) {
  if (strcmp(option->type, "bool") == 0) return mrb_bool_value(*(const bool *)stored);
  if (strcmp(option->type, "number") == 0) return mrb_float_value(mrb, *(const double *)stored);
  return to_ruby(mrb, *stored);
}

const char *configure_filter(filter_state *filter, const char *class_name, const wp_option *options) {
  mrb_state *mrb = enter(filter, 0);
  mrb_value given = mrb_hash_new(mrb);
  for (const wp_option *option = options; option->name; option++) {
    mrb_value value = option_to_ruby(mrb, option, &filter->options[option - options]);
    mrb_hash_set(mrb, given, mrb_symbol_value(mrb_intern_cstr(mrb, option->name)), value);
  }
  filter->object = mrb_obj_new(mrb, mrb_class_get_under(mrb, mrb_module_get(mrb, "Wasmpipe"), class_name), 1, &given);
  // The object holds the other values.
  mrb_gc_register(mrb, filter->object);
  filter->handles = mrb_iv_get(mrb, filter->object, MRB_IVSYM(handles));
  use_handles(filter->handles);
  mrb_value refusal = send(mrb, MRB_SYM(start), 0, NULL);
  if (mrb_array_p(refusal)) {
    mrb_gc_unregister(mrb, filter->object);
    wp_blame(RSTRING_CSTR(mrb, mrb_ary_entry(refusal, 1)), (uint32_t)mrb_integer(mrb_ary_entry(refusal, 2)));
    return RSTRING_CSTR(mrb, mrb_ary_entry(refusal, 0));
  }
  filter->handler = mrb_iv_get(mrb, filter->object, MRB_IVSYM(handler));
  filter->emitter = mrb_iv_get(mrb, filter->object, MRB_IVSYM(emitter));
  filter->added = mrb_iv_get(mrb, filter->object, MRB_IVSYM(added));
  declare_fields(mrb, &filter->fields, mrb_iv_get(mrb, filter->object, MRB_IVSYM(fields)));
  return NULL;
}

static mrb_value call_handler(mrb_state *mrb, void *event) {
  mrb_value arguments[] = {*(mrb_value *)event, running->emitter};
  return mrb_yield_argv(mrb, running->handler, 2, arguments);
}

static void filter_event(mrb_state *mrb, wp_event index) {
  mrb_value event = hosted_event(mrb, index);
  mrb_bool has_raised;
  mrb_gv_set(mrb, last_match, mrb_nil_value());
  mrb_value arguments[] = {event, mrb_protect_error(mrb, call_handler, &event, &has_raised)};
  if (RARRAY_LEN(running->added) > 0) send(mrb, MRB_SYM(send_added), 1, arguments);
  mrb_value reason = has_raised ? send(mrb, MRB_SYM(report), 2, arguments) : mrb_nil_value();
  if (is_cancelled(event)) wp_drop(index);
  if (has_raised) wp_fail(index, RSTRING_PTR(reason));
}

void run_filter(void *state, uint32_t count) {
  mrb_state *mrb = enter(state, count);
  wp_mark mark = wp_scratch_mark();
  for (wp_event index = 0; index < count; index++) {
    filter_event(mrb, index);
    mrb_gc_arena_restore(mrb, 0);
    wp_scratch_release(mark);
  }
  send(mrb, MRB_SYM(end_batch), 0, NULL);
}

void flush_filter(void *state, bool is_final) {
  mrb_value argument = mrb_bool_value(is_final);
  send(enter(state, 0), MRB_SYM(flush), 1, &argument);
}

wp_value test_filter(void *state) {
  mrb_state *mrb = enter(state, 0);
  return from_ruby(mrb, send(mrb, MRB_SYM(run_tests), 0, NULL));
}

void close_filter(void *state) {
  mrb_state *mrb = enter(state, 0);
  send(mrb, MRB_SYM(close), 0, NULL);
  mrb_gc_unregister(mrb, running->object);
}

// Wasmpipe.declare(failure_tag, why_stateful, share) answers the host while configuring. The last two may be nil.
static mrb_value declare(mrb_state *mrb, mrb_value self) {
  const char *failure_tag, *why_stateful, *share;
  mrb_get_args(mrb, "zz!z!", &failure_tag, &why_stateful, &share);
  wp_tag_failures(failure_tag);
  if (why_stateful) wp_stateful_because(why_stateful);
  if (share) wp_share(share);
  return self;
}

static mrb_value holding(mrb_state *mrb, mrb_value self) {
  wp_holding(mrb_as_int(mrb, mrb_get_arg1(mrb)));
  return self;
}

static mrb_value running_filter(mrb_state *mrb, mrb_value self) {
  (void)mrb;
  (void)self;
  return running->object;
}

void define_filter(mrb_state *mrb, struct RClass *wasmpipe) {
  last_match = mrb_intern_lit(mrb, "$~");
  mrb_define_class_method(mrb, wasmpipe, "declare", declare, MRB_ARGS_REQ(3));
  mrb_define_class_method(mrb, wasmpipe, "holding", holding, MRB_ARGS_REQ(1));
  mrb_define_class_method(mrb, wasmpipe, "filter", running_filter, MRB_ARGS_NONE());
}
