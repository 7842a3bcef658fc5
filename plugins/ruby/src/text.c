// UTF-8 for String: case, blanks, bad bytes, and the label that force_encoding puts on a string.
#include <string.h>
#include <wctype.h>

#include "library.h"

// The label is an index into Encoding.list, kept in flags that mruby does not use. UTF-8 is 0.
enum { LABEL_SHIFT = 12, LABEL_MASK = 31 };

int decode_character(const char *text, const char *end, uint32_t *character) {
  static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  uint8_t first = (uint8_t)*text;
  *character = first;
  if (first < 0x80) return 1;
  int size = first >= 0xF0 ? 4 : first >= 0xE0 ? 3 : 2;
  if (first < 0xC2 || first > 0xF4 || end - text < size) return 0;
  uint32_t code = first & (0x7FU >> size);
  for (int i = 1; i < size; i++) {
    if ((text[i] & 0xC0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3F);
  }
  if (code < least[size] || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) return 0;
  *character = code;
  return size;
}

void append_character(mrb_state *mrb, mrb_value text, uint32_t character) {
  static const uint8_t marks[] = {0, 0, 0xC0, 0xE0, 0xF0};
  char bytes[4];
  size_t size = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
  for (size_t i = size - 1; i > 0; i--, character >>= 6) bytes[i] = (char)(0x80 | (character & 0x3F));
  bytes[0] = (char)(marks[size] | character);
  mrb_str_cat(mrb, text, bytes, size);
}

static bool is_ascii(mrb_value text) {
  char seen = 0;
  for (const char *at = RSTRING_PTR(text), *end = RSTRING_END(text); at < end; at++) seen = (char)(seen | *at);
  return (seen & 0x80) == 0;
}

// Returns where the first bad byte is, or end.
static const char *skip_utf8(const char *at, const char *end) {
  uint32_t character;
  while (at < end) {
    int size = *at & 0x80 ? decode_character(at, end, &character) : 1;
    if (size == 0) break;
    at += size;
  }
  return at;
}

bool is_utf8(mrb_value text) { return skip_utf8(RSTRING_PTR(text), RSTRING_END(text)) == RSTRING_END(text); }

typedef enum { UPPER, LOWER, CAPITAL, SWAPPED } letter_case;

static mrb_value recase(mrb_state *mrb, mrb_value text, letter_case wanted) {
  enum { SHARP_S = 0xDF, DOTTED_I = 0x130 };
  bool keeps_to_ascii = mrb_get_argc(mrb) > 0 && mrb_obj_eq(mrb, mrb_get_argv(mrb)[0], mrb_symbol_value(MRB_SYM(ascii)));
  if (wanted <= LOWER && (keeps_to_ascii || is_ascii(text))) {
    mrb_value copy = mrb_str_new(mrb, RSTRING_PTR(text), RSTRING_LEN(text));
    for (char *at = RSTRING_PTR(copy), *end = RSTRING_END(copy); at < end; at++) *at = (char)(wanted == UPPER ? TOUPPER(*at) : TOLOWER(*at));
    return copy;
  }
  mrb_value result = mrb_str_new_capa(mrb, (size_t)RSTRING_LEN(text));
  for (const char *start = RSTRING_PTR(text), *at = start, *end = RSTRING_END(text); at < end;) {
    uint32_t character;
    int size = decode_character(at, end, &character);
    bool goes_up = wanted == UPPER || (wanted == CAPITAL && at == start) || (wanted == SWAPPED && !iswupper((wint_t)character));
    if (size == 0) {
      mrb_str_cat(mrb, result, at, 1);
    } else if (character == SHARP_S && goes_up) {
      mrb_str_cat_cstr(mrb, result, wanted == CAPITAL ? "Ss" : "SS");
    } else if (character == DOTTED_I && !goes_up) {
      mrb_str_cat_lit(mrb, result, "i\u0307");
    } else {
      append_character(mrb, result, (uint32_t)(goes_up ? towupper((wint_t)character) : towlower((wint_t)character)));
    }
    at += size ? size : 1;
  }
  return result;
}

static mrb_value string_upcase(mrb_state *mrb, mrb_value self) { return recase(mrb, self, UPPER); }
static mrb_value string_downcase(mrb_state *mrb, mrb_value self) { return recase(mrb, self, LOWER); }
static mrb_value string_capitalize(mrb_state *mrb, mrb_value self) { return recase(mrb, self, CAPITAL); }
static mrb_value string_swapcase(mrb_state *mrb, mrb_value self) { return recase(mrb, self, SWAPPED); }

static mrb_value trim(mrb_state *mrb, mrb_value text, bool left, bool right) {
  const char *start = RSTRING_PTR(text), *end = RSTRING_END(text);
  while (left && start < end && (ISSPACE(*start) || !*start)) start++;
  while (right && start < end && (ISSPACE(end[-1]) || !end[-1])) end--;
  return mrb_str_new(mrb, start, end - start);
}

static mrb_value string_strip(mrb_state *mrb, mrb_value self) { return trim(mrb, self, true, true); }
static mrb_value string_lstrip(mrb_state *mrb, mrb_value self) { return trim(mrb, self, true, false); }
static mrb_value string_rstrip(mrb_state *mrb, mrb_value self) { return trim(mrb, self, false, true); }

static mrb_value string_is_ascii(mrb_state *mrb, mrb_value self) {
  (void)mrb;
  return mrb_bool_value(is_ascii(self));
}

// Returns the byte offset of the next bad byte, or nil.
static mrb_value string_bad_byte(mrb_state *mrb, mrb_value self) {
  mrb_int from;
  mrb_get_args(mrb, "i", &from);
  if (from < 0 || from > RSTRING_LEN(self)) return mrb_nil_value();
  const char *bad = skip_utf8(RSTRING_PTR(self) + from, RSTRING_END(self));
  return bad == RSTRING_END(self) ? mrb_nil_value() : mrb_int_value(mrb, bad - RSTRING_PTR(self));
}

static mrb_value string_label(mrb_state *mrb, mrb_value self) { return mrb_int_value(mrb, (RSTRING(self)->flags >> LABEL_SHIFT) & LABEL_MASK); }

// mruby counts bytes in place of characters in a string that it takes for ASCII, as suits the other encodings.
static mrb_value string_relabel(mrb_state *mrb, mrb_value self) {
  mrb_int label;
  mrb_get_args(mrb, "i", &label);
  struct RString *string = RSTRING(self);
  mrb_check_frozen(mrb, string);
  string->flags = (string->flags & ~(LABEL_MASK << LABEL_SHIFT | MRB_STR_ASCII)) | (uint32_t)(label & LABEL_MASK) << LABEL_SHIFT;
  if (label != 0) RSTR_SET_ASCII_FLAG(string);
  return self;
}

void define_text(mrb_state *mrb) {
  struct RClass *string = mrb->string_class;
  mrb_define_method(mrb, string, "upcase", string_upcase, MRB_ARGS_OPT(1));
  mrb_define_method(mrb, string, "downcase", string_downcase, MRB_ARGS_OPT(1));
  mrb_define_method(mrb, string, "capitalize", string_capitalize, MRB_ARGS_NONE());
  mrb_define_method(mrb, string, "swapcase", string_swapcase, MRB_ARGS_NONE());
  mrb_define_method(mrb, string, "strip", string_strip, MRB_ARGS_NONE());
  mrb_define_method(mrb, string, "lstrip", string_lstrip, MRB_ARGS_NONE());
  mrb_define_method(mrb, string, "rstrip", string_rstrip, MRB_ARGS_NONE());
  mrb_define_method(mrb, string, "ascii_only?", string_is_ascii, MRB_ARGS_NONE());
  mrb_define_method(mrb, string, "__bad_byte", string_bad_byte, MRB_ARGS_REQ(1));
  mrb_define_method(mrb, string, "__label", string_label, MRB_ARGS_NONE());
  mrb_define_method(mrb, string, "__relabel", string_relabel, MRB_ARGS_REQ(1));
}
