// Reads UTF-8, and changes case as Ruby does.
#ifndef LETTERS_H
#define LETTERS_H

#include "buffer.h"

enum { ASCII = 128, MOST_RUNES = 0x110000 };

typedef struct {
  uint32_t code, size;
} rune;

rune long_rune(const char *at, const char *end);

// These need some text. A byte that is not UTF-8 gives U+FFFD.
INLINE rune first_rune(const char *at, const char *end) { return (uint8_t)*at < ASCII ? (rune){(uint8_t)*at, 1} : long_rune(at, end); }

INLINE rune last_rune(const char *start, const char *end) {
  const char *at = end - 1;
  while (at > start && end - at < 4 && (*at & 0xC0) == 0x80) at--;
  rune r = first_rune(at, end);
  return at + r.size == end ? r : (rune){0xFFFD, 1};
}

void append_rune(buffer *b, uint32_t code);

// The results are padded.
wp_value in_lower_case(wp_value text);
wp_value in_upper_case(wp_value text);
wp_value capitalized(wp_value text);

#endif
