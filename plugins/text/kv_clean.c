#include "kv_clean.h"

#include "pattern.h"

enum { PAGE_RUNES = 4096 };
enum { UNKNOWN, OUTSIDE, INSIDE };

// The host says, once for each character, whether that is in the class.
struct character_class {
  wp_value regex;
  bool ascii[ASCII];
  // Each page is made when one of its characters is first met.
  uint8_t *pages[MOST_RUNES / PAGE_RUNES];
};

static const char *configure_class(character_class **into, wp_value option, wp_value characters) {
  if (characters.size == 0) return NULL;
  wp_value regex = compile_pattern(JOIN(TEXT("["), characters, TEXT("]"))).handle;
  if (regex.kind == WP_MISSING) return REFUSAL(option, TEXT(": "), wp_string(wp_error()));
  *into = wp_alloc(sizeof **into);
  (*into)->regex = regex;
  match_ascii(regex, (*into)->ascii);
  return NULL;
}

static bool has_beyond_ascii(character_class *class, uint32_t code) {
  uint8_t **page = &class->pages[code / PAGE_RUNES];
  if (!*page) *page = wp_alloc(PAGE_RUNES);
  uint8_t *known = *page + code % PAGE_RUNES;
  if (*known == UNKNOWN) {
    buffer text = {0};
    append_rune(&text, code);
    *known = wp_find(class->regex, contents(&text, WP_STRING), NULL, 0) == WP_OK ? INSIDE : OUTSIDE;
  }
  return *known == INSIDE;
}

INLINE bool has(character_class *class, rune r) { return r.code < ASCII ? class->ascii[r.code] : has_beyond_ascii(class, r.code); }

const char *configure_cleaner(cleaner *c, wp_value side, wp_value trim, wp_value remove, wp_value transform) {
  c->is_active = trim.size > 0 || remove.size > 0 || transform.size > 0;
  if (wp_equals(transform, "lowercase")) c->change_case = in_lower_case;
  if (wp_equals(transform, "uppercase")) c->change_case = in_upper_case;
  if (wp_equals(transform, "capitalize")) c->change_case = capitalized;
  const char *refusal = configure_class(&c->trim, JOIN(TEXT("trim_"), side), trim);
  return refusal ? refusal : configure_class(&c->remove, JOIN(TEXT("remove_char_"), side), remove);
}

static wp_value trimmed(character_class *class, wp_value text) {
  const char *start = text.data, *end = end_of(text);
  while (start < end) {
    rune r = first_rune(start, end);
    if (!has(class, r)) break;
    start += r.size;
  }
  while (start < end) {
    rune r = last_rune(start, end);
    if (!has(class, r)) break;
    end -= r.size;
  }
  return between(start, end);
}

static wp_value without(character_class *class, wp_value text) {
  buffer kept = {0};
  const char *run = text.data, *end = end_of(text);
  for (const char *at = run; at < end;) {
    rune r = first_rune(at, end);
    if (has(class, r)) {
      append_padded(&kept, between(run, at));
      run = at + r.size;
    }
    at += r.size;
  }
  if (run == text.data) return text;
  append_padded(&kept, between(run, end));
  return contents(&kept, WP_STRING);
}

wp_value clean(const cleaner *c, wp_value text) {
  if (c->trim) text = trimmed(c->trim, text);
  if (c->remove) text = without(c->remove, text);
  return c->change_case ? c->change_case(text) : text;
}
