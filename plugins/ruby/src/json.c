// Reads and writes JSON for lib/json.rb. The host's parser is of no use here: it has no symbols, comments or NaN.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "library.h"

static mrb_noreturn void fail(mrb_state *mrb, const char *error, mrb_value message) {
  mrb_exc_raise(mrb, mrb_exc_new_str(mrb, mrb_class_get_under(mrb, mrb_module_get(mrb, "JSON"), error), message));
}

static void check_depth(mrb_state *mrb, mrb_int depth, mrb_int most) {
  if (depth > most) fail(mrb, "NestingError", mrb_format(mrb, "nesting of %i is too deep", depth));
}

typedef struct {
  mrb_state *mrb;
  const char *at, *end;
  mrb_int most_depth;
  mrb_bool makes_symbols, allows_nan;
} reader;

static mrb_noreturn void unexpected(const reader *r) {
  enum { MOST_SHOWN = 32 };
  size_t left = (size_t)(r->end - r->at);
  fail(r->mrb, "ParserError", mrb_format(r->mrb, "unexpected token at '%l'", r->at, left < MOST_SHOWN ? left : MOST_SHOWN));
}

static bool take(reader *r, const char *word) {
  size_t size = strlen(word);
  if ((size_t)(r->end - r->at) < size || memcmp(r->at, word, size) != 0) return false;
  r->at += size;
  return true;
}

static void skip_blanks(reader *r) {
  while (r->at < r->end) {
    if (*r->at == ' ' || *r->at == '\n' || *r->at == '\t' || *r->at == '\r') {
      r->at++;
      continue;
    }
    const char *closing = *r->at != '/' ? NULL : take(r, "/*") ? "*/" : take(r, "//") ? "\n" : NULL;
    if (!closing) return;
    for (; !take(r, closing); r->at++) {
      if (r->at == r->end) unexpected(r);
    }
  }
}

static bool take_sign(reader *r, char sign) {
  skip_blanks(r);
  if (r->at == r->end || *r->at != sign) return false;
  r->at++;
  return true;
}

static uint32_t read_hex(reader *r) {
  uint32_t code = 0;
  for (int i = 0; i < 4; i++, r->at++) {
    if (r->at == r->end || !ISXDIGIT(*r->at)) unexpected(r);
    code = code * 16 + (uint32_t)(ISDIGIT(*r->at) ? *r->at - '0' : TOLOWER(*r->at) - 'a' + 10);
  }
  return code;
}

static void read_escape(reader *r, mrb_value text) {
  static const char letters[] = "bfnrt", meanings[] = "\b\f\n\r\t";
  if (r->at == r->end) unexpected(r);
  if (!take(r, "u")) {
    const char *known = memchr(letters, *r->at, sizeof letters - 1);
    mrb_str_cat(r->mrb, text, known ? meanings + (known - letters) : r->at, 1);
    r->at++;
    return;
  }
  uint32_t code = read_hex(r);
  if ((code & 0xFC00) == 0xD800 && take(r, "\\u")) code = 0x10000 + ((code & 0x3FF) << 10 | (read_hex(r) & 0x3FF));
  append_character(r->mrb, text, code);
}

// The opening quote has been read.
static mrb_value read_string(reader *r) {
  mrb_value text = mrb_nil_value();
  for (;;) {
    const char *start = r->at;
    while (r->at < r->end && *r->at != '"' && *r->at != '\\' && (uint8_t)*r->at >= ' ') r->at++;
    text = mrb_nil_p(text) ? mrb_str_new(r->mrb, start, r->at - start) : mrb_str_cat(r->mrb, text, start, (size_t)(r->at - start));
    if (r->at == r->end || (uint8_t)*r->at < ' ') unexpected(r);
    if (*r->at++ == '"') return text;
    read_escape(r, text);
  }
}

static void skip_digits(reader *r) {
  if (r->at == r->end || !ISDIGIT(*r->at)) unexpected(r);
  while (r->at < r->end && ISDIGIT(*r->at)) r->at++;
}

static mrb_value read_number(reader *r) {
  const char *start = r->at;
  take(r, "-");
  if (!take(r, "0")) skip_digits(r);
  const char *whole_end = r->at;
  if (take(r, ".")) skip_digits(r);
  if (take(r, "e") || take(r, "E")) {
    if (!take(r, "-")) take(r, "+");
    skip_digits(r);
  }
  if (r->at == whole_end) return mrb_str_to_integer(r->mrb, mrb_str_new(r->mrb, start, r->at - start), 10, false);
  return mrb_float_value(r->mrb, read_decimal(r->mrb, start, (size_t)(r->at - start)));
}

static mrb_value read_value(reader *r, mrb_int depth);

static mrb_value read_collection(reader *r, char closing, mrb_int depth) {
  mrb_state *mrb = r->mrb;
  check_depth(mrb, depth, r->most_depth);
  mrb_value collection = closing == ']' ? mrb_ary_new(mrb) : mrb_hash_new(mrb);
  if (take_sign(r, closing)) return collection;
  int arena = mrb_gc_arena_save(mrb);
  do {
    if (closing == ']') {
      mrb_ary_push(mrb, collection, read_value(r, depth));
    } else {
      if (!take_sign(r, '"')) unexpected(r);
      mrb_value key = read_string(r);
      MRB_SET_FROZEN_FLAG(mrb_basic_ptr(key)); // or the hash would copy it
      if (!take_sign(r, ':')) unexpected(r);
      mrb_value member = read_value(r, depth);
      mrb_hash_set(mrb, collection, r->makes_symbols ? mrb_str_intern(mrb, key) : key, member);
    }
    mrb_gc_arena_restore(mrb, arena);
  } while (take_sign(r, ','));
  if (!take_sign(r, closing)) unexpected(r);
  return collection;
}

static mrb_value read_value(reader *r, mrb_int depth) {
  if (take_sign(r, '"')) return read_string(r);
  if (take_sign(r, '{')) return read_collection(r, '}', depth + 1);
  if (take_sign(r, '[')) return read_collection(r, ']', depth + 1);
  if (take(r, "true")) return mrb_true_value();
  if (take(r, "false")) return mrb_false_value();
  if (take(r, "null")) return mrb_nil_value();
  if (r->allows_nan && take(r, "NaN")) return mrb_float_value(r->mrb, NAN);
  if (r->allows_nan && take(r, "Infinity")) return mrb_float_value(r->mrb, INFINITY);
  if (r->allows_nan && take(r, "-Infinity")) return mrb_float_value(r->mrb, -INFINITY);
  return read_number(r);
}

static mrb_value json_read(mrb_state *mrb, mrb_value self) {
  (void)self;
  reader r = {.mrb = mrb};
  mrb_int size;
  mrb_get_args(mrb, "sibb", &r.at, &size, &r.most_depth, &r.makes_symbols, &r.allows_nan);
  r.end = r.at + size;
  mrb_value value = read_value(&r, 0);
  skip_blanks(&r);
  if (r.at != r.end) unexpected(&r);
  return value;
}

typedef struct {
  mrb_state *mrb;
  mrb_value text, indent;
  mrb_int most_depth;
  mrb_bool allows_nan;
} writer;

static void write_string(const writer *w, mrb_value string) {
  static const char specials[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
  if (!is_utf8(string)) fail(w->mrb, "GeneratorError", mrb_str_new_lit(w->mrb, "source sequence is illegal/malformed utf-8"));
  mrb_str_cat_lit(w->mrb, w->text, "\"");
  const char *start = RSTRING_PTR(string), *end = RSTRING_END(string);
  for (const char *at = start; at < end; at++) {
    if (*at != '"' && *at != '\\' && (uint8_t)*at >= ' ') continue;
    const char *known = memchr(specials, *at, sizeof specials - 1);
    char escape[8] = {'\\'};
    if (known) {
      escape[1] = letters[known - specials];
    } else {
      (void)snprintf(escape, sizeof escape, "\\u%04x", (uint8_t)*at);
    }
    mrb_str_cat(w->mrb, w->text, start, (size_t)(at - start));
    mrb_str_cat_cstr(w->mrb, w->text, escape);
    start = at + 1;
  }
  mrb_str_cat(w->mrb, w->text, start, (size_t)(end - start));
  mrb_str_cat_lit(w->mrb, w->text, "\"");
}

static void write_line_break(const writer *w, mrb_int depth) {
  if (mrb_nil_p(w->indent)) return;
  mrb_str_cat_lit(w->mrb, w->text, "\n");
  for (; depth > 0; depth--) mrb_str_cat_str(w->mrb, w->text, w->indent);
}

static void write_value(const writer *w, mrb_value value, mrb_int depth);

static void write_collection(const writer *w, mrb_value collection, mrb_int depth) {
  mrb_state *mrb = w->mrb;
  check_depth(mrb, depth, w->most_depth);
  bool is_hash = mrb_hash_p(collection);
  mrb_value items = is_hash ? mrb_hash_keys(mrb, collection) : collection;
  mrb_str_cat(mrb, w->text, is_hash ? "{" : "[", 1);
  int arena = mrb_gc_arena_save(mrb);
  for (mrb_int i = 0; i < RARRAY_LEN(items); i++) {
    mrb_value item = RARRAY_PTR(items)[i];
    if (i > 0) mrb_str_cat_lit(mrb, w->text, ",");
    write_line_break(w, depth);
    if (is_hash) {
      write_string(w, mrb_obj_as_string(mrb, item));
      mrb_str_cat_cstr(mrb, w->text, mrb_nil_p(w->indent) ? ":" : ": ");
    }
    write_value(w, is_hash ? mrb_hash_get(mrb, collection, item) : item, depth);
    mrb_gc_arena_restore(mrb, arena);
  }
  if (RARRAY_LEN(items) > 0) write_line_break(w, depth - 1);
  mrb_str_cat(mrb, w->text, is_hash ? "}" : "]", 1);
}

static void write_value(const writer *w, mrb_value value, mrb_int depth) {
  mrb_state *mrb = w->mrb;
  if (mrb_string_p(value)) {
    write_string(w, value);
  } else if (mrb_hash_p(value) || mrb_array_p(value)) {
    write_collection(w, value, depth + 1);
  } else if (mrb_float_p(value)) {
    mrb_value number = float_text(mrb, mrb_float(value));
    if (!isfinite(mrb_float(value)) && !w->allows_nan) fail(mrb, "GeneratorError", mrb_format(mrb, "%v not allowed in JSON", number));
    mrb_str_cat_str(mrb, w->text, number);
  } else if (mrb_integer_p(value) || mrb_type(value) == MRB_TT_BIGINT) {
    mrb_str_cat_str(mrb, w->text, mrb_obj_as_string(mrb, value));
  } else if (mrb_true_p(value) || !mrb_test(value)) {
    mrb_str_cat_cstr(mrb, w->text, mrb_nil_p(value) ? "null" : mrb_test(value) ? "true" : "false");
  } else {
    mrb_str_cat_str(mrb, w->text, mrb_obj_as_string(mrb, mrb_funcall_id(mrb, value, MRB_SYM(to_json), 0)));
  }
}

static mrb_value json_write(mrb_state *mrb, mrb_value self) {
  (void)self;
  writer w = {.mrb = mrb, .text = mrb_str_new_capa(mrb, 64)};
  mrb_value value;
  mrb_get_args(mrb, "oiS!b", &value, &w.most_depth, &w.indent, &w.allows_nan);
  write_value(&w, value, 0);
  return w.text;
}

void define_json(mrb_state *mrb) {
  struct RClass *module = mrb_define_module(mrb, "Wasmpipe");
  mrb_define_class_method(mrb, module, "read_json", json_read, MRB_ARGS_REQ(4));
  mrb_define_class_method(mrb, module, "write_json", json_write, MRB_ARGS_REQ(4));
}
