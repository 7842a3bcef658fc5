// Sets up the library, with the few primitives that belong to no class.
#include "library.h"

#include <mruby/proc.h>
#include <unistd.h>

mrb_func_t override(mrb_state *mrb, struct RClass *owner, const char *name, mrb_func_t replacement) {
  mrb_method_t old = mrb_method_search(mrb, owner, mrb_intern_cstr(mrb, name));
  mrb_define_method(mrb, owner, name, replacement, MRB_ARGS_ANY());
  return MRB_METHOD_CFUNC(old);
}

static mrb_value random_bytes(mrb_state *mrb, mrb_value self) {
  (void)self;
  enum { MOST_AT_ONCE = 256 };
  mrb_int size;
  mrb_get_args(mrb, "i", &size);
  if (size < 0 || size > INT32_MAX / 2) mrb_raise(mrb, E_ARGUMENT_ERROR, "negative string size (or size too big)");
  mrb_value bytes = mrb_str_resize(mrb, mrb_str_new_capa(mrb, (size_t)size), size);
  for (mrb_int at = 0; at < size; at += MOST_AT_ONCE) {
    size_t part = size - at < MOST_AT_ONCE ? (size_t)(size - at) : MOST_AT_ONCE;
    if (getentropy(RSTRING_PTR(bytes) + at, part) != 0) mrb_raise(mrb, E_RUNTIME_ERROR, "the host gave no random bytes");
  }
  return bytes;
}

// mruby seeds from the clock's seconds, so that all workers would draw the same numbers.
static void seed_random(mrb_state *mrb) {
  int32_t seed;
  if (getentropy(&seed, sizeof seed) != 0) return;
  mrb_value argument = mrb_int_value(mrb, seed);
  mrb_funcall_argv(mrb, mrb_top_self(mrb), MRB_SYM(srand), 1, &argument);
}

// mruby's own calls ==, which doubles the cost of each `when`.
static mrb_value symbol_is(mrb_state *mrb, mrb_value self) { return mrb_bool_value(mrb_obj_eq(mrb, self, mrb_get_arg1(mrb))); }

// mruby's own parses a format to read its argument.
static mrb_value is_a(mrb_state *mrb, mrb_value self) {
  mrb_value class = mrb_get_arg1(mrb);
  if (!mrb_class_p(class) && !mrb_module_p(class) && !mrb_sclass_p(class)) mrb_raise(mrb, E_TYPE_ERROR, "class or module required");
  return mrb_bool_value(mrb_obj_is_kind_of(mrb, self, mrb_class_ptr(class)));
}

void define_library(mrb_state *mrb) {
  define_regexp(mrb);
  define_match_data(mrb);
  define_string_search(mrb);
  define_text(mrb);
  define_float(mrb);
  define_array(mrb);
  define_time(mrb);
  define_json(mrb);
  mrb_define_class_method(mrb, mrb_class_get(mrb, "Random"), "urandom", random_bytes, MRB_ARGS_REQ(1));
  mrb_define_method(mrb, mrb->symbol_class, "===", symbol_is, MRB_ARGS_REQ(1));
  mrb_define_method(mrb, mrb->kernel_module, "is_a?", is_a, MRB_ARGS_REQ(1));
  mrb_define_method(mrb, mrb->kernel_module, "kind_of?", is_a, MRB_ARGS_REQ(1));
  seed_random(mrb);
}
