// The parts of Ruby's library that are written in C, and what they share.
#ifndef LIBRARY_H
#define LIBRARY_H

#include <mruby.h>
#include <mruby/array.h>
#include <mruby/class.h>
#include <mruby/data.h>
#include <mruby/error.h>
#include <mruby/hash.h>
#include <mruby/internal.h>
#include <mruby/numeric.h>
#include <mruby/presym.h>
#include <mruby/string.h>
#include <mruby/variable.h>
#include <stdbool.h>

void define_regexp(mrb_state *mrb);
void define_match_data(mrb_state *mrb);
void define_string_search(mrb_state *mrb);
void define_text(mrb_state *mrb);
void define_float(mrb_state *mrb);
void define_array(mrb_state *mrb);
void define_time(mrb_state *mrb);
void define_json(mrb_state *mrb);

// Replaces a method that mruby has in C, and returns the old function. That reads the same arguments if the new one calls it.
mrb_func_t override(mrb_state *mrb, struct RClass *owner, const char *name, mrb_func_t replacement);

// Returns the bytes of the character at text, or 0 if they are not UTF-8.
int decode_character(const char *text, const char *end, uint32_t *character);
void append_character(mrb_state *mrb, mrb_value text, uint32_t character);
bool is_utf8(mrb_value text);

// Reads a decimal number exactly. The text has been checked, and holds nothing else.
double read_decimal(mrb_state *mrb, const char *text, size_t size);
mrb_value float_text(mrb_state *mrb, double number);

#endif
