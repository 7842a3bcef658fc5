#include "letters.h"

rune long_rune(const char *at, const char *end) {
  static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  const rune bad = {0xFFFD, 1};
  uint8_t first = *at;
  uint32_t size = first >= 0xF0 ? 4 : first >= 0xE0 ? 3 : 2;
  if (first < 0xC2 || first > 0xF4 || (uint32_t)(end - at) < size) return bad;
  uint32_t code = first & (0x7F >> size);
  for (uint32_t i = 1; i < size; i++) {
    if ((at[i] & 0xC0) != 0x80) return bad;
    code = code << 6 | (at[i] & 0x3F);
  }
  bool is_surrogate = code >= 0xD800 && code < 0xE000;
  return code < least[size] || code >= MOST_RUNES || is_surrogate ? bad : (rune){code, size};
}

void append_rune(buffer *b, uint32_t code) {
  static const uint8_t marks[] = {0, 0, 0xC0, 0xE0, 0xF0};
  uint32_t size = 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  uint8_t *at = extend(b, size);
  for (uint32_t i = size - 1; i > 0; i--) {
    at[i] = 0x80 | (code & 0x3F);
    code >>= 6;
  }
  at[0] = marks[size] | code;
}

typedef enum { UPPER, LOWER, TITLE } letter_case;

// A distance beyond any rune marks a range in which upper and lower case alternate.
static const struct {
  uint32_t first, last;
  int32_t distance_to[3];
} case_ranges[] = {
#include "case_ranges.h"
};

static uint32_t in_case(letter_case wanted, uint32_t code) {
  for (uint32_t from = 0, to = COUNT(case_ranges); from < to;) {
    uint32_t middle = (from + to) / 2, first = case_ranges[middle].first;
    if (code < first) {
      to = middle;
    } else if (code > case_ranges[middle].last) {
      from = middle + 1;
    } else {
      int32_t distance = case_ranges[middle].distance_to[wanted];
      return distance < MOST_RUNES ? code + distance : first + ((code - first) & ~1U) + (wanted == LOWER);
    }
  }
  return code;
}

// Covers the Latin and modern Greek and Armenian letters whose upper case is several characters. It is empty for others.
static wp_value long_upper(uint32_t code) {
  switch (code) {
    case U'ß': return TEXT("SS");
    case U'ŉ': return TEXT("\u02bcN");
    case U'ǰ': return TEXT("J\u030c");
    case U'\u0390': return TEXT("\u0399\u0308\u0301");
    case U'\u03b0': return TEXT("\u03a5\u0308\u0301");
    case U'և': return TEXT("ԵՒ");
    case U'ẖ': return TEXT("H\u0331");
    case U'ẗ': return TEXT("T\u0308");
    case U'ẘ': return TEXT("W\u030a");
    case U'ẙ': return TEXT("Y\u030a");
    case U'ẚ': return TEXT("A\u02be");
    case U'ﬀ': return TEXT("FF");
    case U'ﬁ': return TEXT("FI");
    case U'ﬂ': return TEXT("FL");
    case U'ﬃ': return TEXT("FFI");
    case U'ﬄ': return TEXT("FFL");
    case U'ﬅ':
    case U'ﬆ': return TEXT("ST");
    default: return TEXT("");
  }
}

static void append_rune_in_case(buffer *b, letter_case wanted, uint32_t code) {
  wp_value several = wanted == UPPER ? long_upper(code) : code == U'İ' ? TEXT("i\u0307") : TEXT("");
  if (several.size > 0) {
    append_padded(b, several);
  } else {
    append_rune(b, in_case(wanted, code));
  }
}

static void append_in_case(buffer *b, letter_case wanted, const char *at, const char *end) {
  uint32_t first_to_change = wanted == UPPER ? 'a' : 'A';
  while (at < end) {
    rune r = first_rune(at, end);
    at += r.size;
    if (r.code < ASCII) {
      append_byte(b, (char)(r.code - first_to_change < 26 ? r.code ^ 0x20 : r.code));
    } else {
      append_rune_in_case(b, wanted, r.code);
    }
  }
}

static wp_value all_in_case(letter_case wanted, wp_value text) {
  buffer b = {0};
  append_in_case(&b, wanted, text.data, end_of(text));
  return contents(&b, WP_STRING);
}

wp_value in_lower_case(wp_value text) { return all_in_case(LOWER, text); }
wp_value in_upper_case(wp_value text) { return all_in_case(UPPER, text); }

wp_value capitalized(wp_value text) {
  if (text.size == 0) return text;
  buffer b = {0};
  rune first = first_rune(text.data, end_of(text));
  wp_value several = long_upper(first.code);
  if (first.code == U'ŉ') { // its capital comes second
    append_padded(&b, several);
  } else if (several.size > 0) {
    rune capital = first_rune(several.data, end_of(several));
    append_rune(&b, capital.code);
    append_in_case(&b, LOWER, several.data + capital.size, end_of(several));
  } else {
    append_rune(&b, in_case(TITLE, first.code));
  }
  append_in_case(&b, LOWER, text.data + first.size, end_of(text));
  return contents(&b, WP_STRING);
}
