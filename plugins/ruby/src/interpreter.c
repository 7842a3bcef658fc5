#include "interpreter.h"

#include <mruby/array.h>
#include <mruby/compile.h>
#include <mruby/irep.h>
#include <mruby/proc.h>
#include <mruby/string.h>

#include "event.h"
#include "values.h"

mrb_state *interpreter(void) {
  static mrb_state *mrb;
  if (!mrb) mrb = mrb_open_allocf(allocate, NULL);
  if (!mrb) WP_PANIC(wp_string("Ruby did not start"));
  return mrb;
}

// Keeps a program's literals for good, so that a String made of one need not copy it.
static void keep_literals(const mrb_irep *code) {
  for (int i = 0; i < code->plen; i++) {
    mrb_pool_value *literal = (mrb_pool_value *)&code->pool[i];
    if ((literal->tt & (IREP_TT_NFLAG | IREP_TT_SFLAG)) == IREP_TT_STR) literal->tt |= IREP_TT_SFLAG;
  }
  for (int i = 0; i < code->rlen; i++) keep_literals(code->reps[i]);
}

// Wasmpipe.parse(source, file) returns a Proc for Wasmpipe.run, or else the first error's message and line.
static mrb_value parse(mrb_state *mrb, mrb_value self) {
  (void)self;
  const char *source, *file;
  mrb_int size;
  mrb_get_args(mrb, "sz", &source, &size, &file);
  mrb_ccontext *context = mrb_ccontext_new(mrb);
  context->capture_errors = true;
  mrb_ccontext_filename(mrb, context, file);
  struct mrb_parser_state *parser = mrb_parse_nstring(mrb, source, (size_t)size, context);
  struct RProc *program = parser->nerr ? NULL : mrb_generate_code(mrb, parser);
  if (program) program->c = mrb->proc_class;
  const struct mrb_parser_message *error = parser->error_buffer;
  mrb_value result = program ? mrb_obj_value(program)
                             : mrb_assoc_new(mrb, mrb_str_new_cstr(mrb, parser->nerr ? error->message : "the code cannot be compiled"),
                                             mrb_fixnum_value(parser->nerr ? error->lineno : 0));
  mrb_parser_free(parser);
  mrb_ccontext_free(mrb, context);
  return result;
}

// Wasmpipe.run(program, receiver, owner) runs it with the receiver as self. Its methods and constants go into the owner.
static mrb_value run(mrb_state *mrb, mrb_value self) {
  (void)self;
  mrb_value program, receiver;
  struct RClass *owner;
  mrb_get_args(mrb, "ooc", &program, &receiver, &owner);
  mrb_check_type(mrb, program, MRB_TT_PROC);
  if (!MRB_PROC_CFUNC_P(mrb_proc_ptr(program))) keep_literals(mrb_proc_ptr(program)->body.irep);
  MRB_PROC_SET_TARGET_CLASS(mrb_proc_ptr(program), owner);
  return mrb_yield_with_class(mrb, program, 0, NULL, receiver, owner);
}

void mrb_wasmpipe_gem_init(mrb_state *mrb) {
  struct RClass *wasmpipe = mrb_define_module(mrb, "Wasmpipe");
  mrb_define_class_method(mrb, wasmpipe, "parse", parse, MRB_ARGS_REQ(2));
  mrb_define_class_method(mrb, wasmpipe, "run", run, MRB_ARGS_REQ(3));
  define_values(mrb, wasmpipe);
  define_bytecode(mrb, wasmpipe);
  define_event(mrb, wasmpipe);
  define_filter(mrb, wasmpipe);
  define_library(mrb);
}

void mrb_wasmpipe_gem_final(mrb_state *mrb) { (void)mrb; }
