// The methods of Array that are too common to mend in Ruby.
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

void define_array(mrb_state *mrb) {
  mrb_define_method(mrb, mrb->array_class, "pop", array_pop, MRB_ARGS_OPT(1));
  mrb_define_method(mrb, mrb->array_class, "__zip", array_zip, MRB_ARGS_REQ(1));
  mrb_define_method(mrb, mrb->array_class, "__to_h", array_to_h, MRB_ARGS_NONE());
}
