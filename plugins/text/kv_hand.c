// Reads pairs by hand where the splitters are character classes. It follows the first reading that the pattern
// in kv_pattern.c would try, and gives up where a backslash might make the pattern try another.
#include "kv_scanner.h"

enum { SPLITS_FIELDS = 1, SPLITS_VALUE = 2 };

// Reports whether the text can only stand for one class, and not for several or for an intersection.
static bool is_one_class(wp_value characters) {
  for (const char *at = characters.data, *end = end_of(characters); at < end; at++) {
    if (*at == '[' || *at == ']' || starts_with(at, end, TEXT("&&"))) return false;
    if (*at == '\\') at++;
  }
  return true;
}

// Reports whether a class surely has no character beyond ASCII.
static bool is_ascii_class(wp_value characters) {
  for (uint32_t i = 0; i < characters.size; i++) {
    uint8_t c = characters.data[i];
    if (c >= ASCII || (c == '^' && i == 0)) return false;
    bool is_escaped = i > 0 && characters.data[i - 1] == '\\';
    if (is_escaped && ((c | 0x20U) - 'a' < 26 || c - (unsigned)'0' < 10) && !strchr("tnr", c)) return false;
  }
  return true;
}

static void match_class(wp_value opening, wp_value characters, bool has[ASCII]) { match_ascii(JOIN(opening, characters, TEXT("]")), has); }

void configure_hand_scanner(hand_scanner *s, const kv_syntax *syntax) {
  wp_value both = JOIN(syntax->value_split, syntax->field_split);
  if (syntax->field_split_pattern.kind != WP_MISSING || syntax->value_split_pattern.kind != WP_MISSING || !is_one_class(both)) return;
  bool splits_fields[ASCII], splits_value[ASCII], in_key[ASCII], in_value[ASCII];
  match_class(TEXT("["), syntax->field_split, splits_fields);
  match_class(TEXT("["), syntax->value_split, splits_value);
  match_class(TEXT("[^"), both, in_key);
  match_class(TEXT("[^"), syntax->field_split, in_value);
  for (int c = 0; c < ASCII; c++) {
    // A caret or hyphen means something else once the classes are joined or negated.
    if (in_value[c] == splits_fields[c] || in_key[c] == (splits_fields[c] || splits_value[c])) return;
    s->roles[c] = (splits_fields[c] ? SPLITS_FIELDS : 0) | (splits_value[c] ? SPLITS_VALUE : 0);
    if (!in_key[c] || c == '\\') add_byte(&s->key_ends, c);
    if (!in_value[c] || c == '\\') add_byte(&s->value_ends, c);
  }
  for (const char *ends = syntax->include_brackets ? "\"\"''()[]<>" : "\"\"''"; *ends; ends += 2) s->closers[(uint8_t)ends[0]] = ends[1];
  s->is_lenient = wp_equals(syntax->whitespace, "lenient");
  s->needs_ascii = !is_ascii_class(syntax->field_split) || !is_ascii_class(syntax->value_split);
  s->is_usable = in_key['\\'];
}

INLINE uint8_t role_at(const hand_scanner *s, const char *at) { return s->roles[(uint8_t)*at]; }

INLINE bool ends_pair(const hand_scanner *s, const char *at, const char *end) {
  return at == end || role_at(s, at) & SPLITS_FIELDS || *at == '\n';
}

INLINE const char *after_spaces(const hand_scanner *s, const char *at, const char *end) {
  while (at < end && *at == ' ' && s->is_lenient) at++;
  return at;
}

INLINE const char *after_escape(const char *at, const char *end) { return at + 1 == end || at[1] == '\n' ? at + 1 : at + 2; }

// Returns where the value of a key starts, or NULL if that is only a word.
INLINE const char *value_after(const hand_scanner *s, const char *key_end, const char *end) {
  const char *at = after_spaces(s, key_end, end);
  if (at < end && role_at(s, at) & SPLITS_VALUE) return after_spaces(s, at + 1, end);
  return at > key_end && s->roles[' '] & SPLITS_VALUE ? at : NULL;
}

INLINE const char *bare_end(const hand_scanner *s, const char *at, const char *end) {
  for (;; at = after_escape(at, end)) {
    at = find_any(&s->value_ends, at, end);
    if (at == end || *at != '\\') return at;
  }
}

// Returns the first closer that is not escaped, or end.
INLINE const char *enclosed_end(const hand_scanner *s, char closer, const char *at, const char *end) {
  for (;;) {
    at = find_either(closer, '\\', at, end);
    if (at == end || *at == closer) return at;
    bool second_escapes = end - at > 2 && at[1] == '\\' && at[2] == closer && !ends_pair(s, at + 3, end);
    at = second_escapes ? at + 3 : after_escape(at, end);
  }
}

// Reads a pair that has no backslash or space to think about, and reports whether it was one.
INLINE bool read_simple_pair(const hand_scanner *s, const char *end, found_pair *p, const char **next) {
  p->value = p->key_end + 1;
  if (p->value >= end || p->key_end == p->key || !(role_at(s, p->key_end) & SPLITS_VALUE)) return false;
  char first = *p->value, closer = s->closers[(uint8_t)first];
  if (first == ' ' || *p->key_end == ' ') return false;
  const char *after;
  if (closer) {
    p->value++;
    p->value_end = find_either(closer, '\\', p->value, end);
    if (p->value_end == end || *p->value_end != closer) return false;
    after = p->value_end + 1;
  } else {
    p->value_end = find_any(&s->value_ends, p->value, end);
    after = p->value_end;
  }
  if (after < end && !(role_at(s, after) & SPLITS_FIELDS)) return false;
  *next = after + 1;
  return true;
}

// Appends simple pairs for as long as there are some, and returns the place after them. It calls nothing, so that it keeps to registers.
__attribute__((noinline)) static const char *read_simple_pairs(const hand_scanner *s, const char *at, const char *end, buffer *found) {
  if (found->capacity - found->size < sizeof(found_pair)) return at;
  found_pair *next = (found_pair *)(found->data + found->size), *last = (found_pair *)(found->data + found->capacity) - 1;
  while (at < end && next < last) {
    found_pair p = {.key = at, .key_end = find_any(&s->key_ends, at, end)};
    if (!read_simple_pair(s, end, &p, &at)) break;
    *next++ = p;
  }
  found->size = (char *)next - found->data;
  return at;
}

bool scan_by_hand(const hand_scanner *s, wp_value text, buffer *found) {
  if (!s->is_usable || (s->needs_ascii && !is_ascii(text))) return false;
  buffer pairs = *found;
  // Each bracket that is never closed costs a search to the end. The pattern's step budget judges a text with many.
  int64_t may_reread = 4 * (int64_t)text.size;
  for (const char *at = text.data, *end = end_of(text); at < end;) {
    if (role_at(s, at)) {
      at++;
      continue;
    }
    const char *after_simple = read_simple_pairs(s, at, end, &pairs);
    if (after_simple > at) {
      at = after_simple;
      continue;
    }
    found_pair p = {.key = at, .key_end = find_any(&s->key_ends, at, end)};
    if (p.key_end < end && *p.key_end == '\\') return false;
    p.value = value_after(s, p.key_end, end);
    if (!p.value) {
      at = p.key_end;
      continue;
    }
    char closer = (char)(p.value < end ? s->closers[(uint8_t)*p.value] : 0);
    p.value_end = closer ? enclosed_end(s, closer, p.value + 1, end) : end;
    if (p.value_end < end && ends_pair(s, p.value_end + 1, end)) {
      p.value++;
      at = p.value_end + 1;
    } else {
      if (closer) {
        may_reread -= p.value_end - p.value;
        if (may_reread < 0 || find_either('\\', '\\', p.value, p.value_end) < p.value_end) return false;
      }
      p.value_end = bare_end(s, p.value, end);
      at = p.value_end;
    }
    if (at < end && role_at(s, at) & SPLITS_FIELDS) at++;
    *(found_pair *)extend(&pairs, sizeof p) = p;
  }
  *found = pairs;
  return true;
}
