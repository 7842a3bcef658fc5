// The one interpreter of an instance, and the parts that are defined in it.
#ifndef INTERPRETER_H
#define INTERPRETER_H

#include <mruby.h>

// It is started at the first call, so that reading the manifest is quick.
mrb_state *interpreter(void);
void *allocate(mrb_state *mrb, void *block, size_t size, void *context);

void define_library(mrb_state *mrb);
void define_bytecode(mrb_state *mrb, struct RClass *wasmpipe);
void define_filter(mrb_state *mrb, struct RClass *wasmpipe);

#endif
