// The methods of Array that are too common to be written in Ruby.
#include "library.h"

static mrb_value array_pop(mrb_state *mrb, mrb_value self) {
  mrb_int count, size = RARRAY_LEN(self);
  if (mrb_get_args(mrb, "|i", &count) == 0) return mrb_ary_pop(mrb, self);
  if (count < 0) mrb_raise(mrb, E_ARGUMENT_ERROR, "negative array size");
  if (count > size) count = size;
  mrb_value taken = mrb_ary_new_from_values(mrb, count, RARRAY_PTR(self) + size - count);
  mrb_ary_resize(mrb, self, size - count);
  return taken;
}

// mruby's own starts a Fiber for each argument.
static mrb_value array_zip(mrb_state *mrb, mrb_value self) {
  mrb_value others;
  mrb_get_args(mrb, "A", &others);
  mrb_value rows = mrb_ary_new_capa(mrb, RARRAY_LEN(self));
  int arena = mrb_gc_arena_save(mrb);
  for (mrb_int i = 0; i < RARRAY_LEN(self); i++) {
    mrb_value row = mrb_ary_new_capa(mrb, RARRAY_LEN(others) + 1);
    mrb_ary_push(mrb, row, RARRAY_PTR(self)[i]);
    for (mrb_int j = 0; j < RARRAY_LEN(others); j++) mrb_ary_push(mrb, row, mrb_ary_entry(mrb_ensure_array_type(mrb, RARRAY_PTR(others)[j]), i));
    mrb_ary_push(mrb, rows, row);
    mrb_gc_arena_restore(mrb, arena);
  }
  return rows;
}

static mrb_value array_to_h(mrb_state *mrb, mrb_value self) {
  mrb_value hash = mrb_hash_new_capa(mrb, RARRAY_LEN(self));
  int arena = mrb_gc_arena_save(mrb);
  for (mrb_int i = 0; i < RARRAY_LEN(self); i++) {
    mrb_value pair = RARRAY_PTR(self)[i];
    if (!mrb_array_p(pair)) mrb_raisef(mrb, E_TYPE_ERROR, "wrong element type %T at %i (expected array)", pair, i);
    mrb_int size = RARRAY_LEN(pair);
    if (size != 2) mrb_raisef(mrb, E_ARGUMENT_ERROR, "wrong array length at %i (expected 2, was %i)", i, size);
    mrb_hash_set(mrb, hash, RARRAY_PTR(pair)[0], RARRAY_PTR(pair)[1]);
    mrb_gc_arena_restore(mrb, arena);
  }
  return hash;
}

// Longer arrays are worth a Hash.
enum { MOST_COMPARED = 8 };

// Reports whether the array is short and all Strings, which can be compared without running any Ruby.
static bool is_few_strings(mrb_value array) {
  if (RARRAY_LEN(array) > MOST_COMPARED) return false;
  for (mrb_int i = 0; i < RARRAY_LEN(array); i++) {
    if (!mrb_string_p(RARRAY_PTR(array)[i])) return false;
  }
  return true;
}

static bool has_string(mrb_state *mrb, mrb_value strings, mrb_value wanted) {
  for (mrb_int i = 0; i < RARRAY_LEN(strings); i++) {
    if (mrb_str_equal(mrb, RARRAY_PTR(strings)[i], wanted)) return true;
  }
  return false;
}

static mrb_value array_uniq(mrb_state *mrb, mrb_value self) {
  mrb_value block;
  mrb_get_args(mrb, "&", &block);
  bool compares = mrb_nil_p(block) && is_few_strings(self);
  mrb_value kept = mrb_ary_new(mrb), seen = compares ? mrb_nil_value() : mrb_hash_new(mrb);
  int arena = mrb_gc_arena_save(mrb);
  for (mrb_int i = 0; i < RARRAY_LEN(self); i++) {
    mrb_value item = RARRAY_PTR(self)[i];
    if (compares) {
      if (!has_string(mrb, kept, item)) mrb_ary_push(mrb, kept, item);
      continue;
    }
    // The block may take the item out of the array.
    mrb_gc_protect(mrb, item);
    mrb_int before = mrb_hash_size(mrb, seen);
    mrb_hash_set(mrb, seen, mrb_nil_p(block) ? item : mrb_yield(mrb, block, item), mrb_true_value());
    if (mrb_hash_size(mrb, seen) > before) mrb_ary_push(mrb, kept, item);
    mrb_gc_arena_restore(mrb, arena);
  }
  return kept;
}

// mrb_equal calls == for any two objects, which is needless for these.
static bool is_equal(mrb_state *mrb, mrb_value item, mrb_value wanted) {
  if (mrb_symbol_p(item)) return mrb_symbol_p(wanted) && mrb_symbol(item) == mrb_symbol(wanted);
  if (mrb_string_p(item) && mrb_obj_ptr(item)->c == mrb->string_class && mrb_string_p(wanted)) return mrb_str_equal(mrb, item, wanted);
  return mrb_equal(mrb, item, wanted);
}

static mrb_value array_includes(mrb_state *mrb, mrb_value self) {
  mrb_value wanted = mrb_get_arg1(mrb);
  for (mrb_int i = 0; i < RARRAY_LEN(self); i++) {
    if (is_equal(mrb, RARRAY_PTR(self)[i], wanted)) return mrb_true_value();
  }
  return mrb_false_value();
}

void define_array(mrb_state *mrb) {
  mrb_define_method(mrb, mrb->array_class, "pop", array_pop, MRB_ARGS_OPT(1));
  mrb_define_method(mrb, mrb->array_class, "uniq", array_uniq, MRB_ARGS_BLOCK());
  mrb_define_method(mrb, mrb->array_class, "include?", array_includes, MRB_ARGS_REQ(1));
  mrb_define_method(mrb, mrb->array_class, "__zip", array_zip, MRB_ARGS_REQ(1));
  mrb_define_method(mrb, mrb->array_class, "__to_h", array_to_h, MRB_ARGS_NONE());
}
