// The host's regular expressions.
#ifndef PATTERN_H
#define PATTERN_H

#include "letters.h"

typedef struct {
  // It is missing if the expression is malformed, and wp_error then says why.
  wp_value handle;
  // A name and a conversion for each group.
  wp_value groups;
  uint32_t group_count;
} pattern;

// Call it while configuring.
pattern compile_pattern(wp_value expression);
// Returns the first group from this one on that has the name, or group_count.
uint32_t group_named(const pattern *p, const char *name, uint32_t from);

// The place of a group in a text. Both are -1 if it took no part.
typedef struct __attribute__((packed)) {
  int32_t start, end;
} span;

typedef struct {
  const uint8_t *statuses;
  const char *ends;
  const span *spans;
} matches;

// Takes a pattern's handle or an expression, and an array of texts.
matches find_matches(wp_value regex, wp_value texts);

// Returns where the matches in a text end, which is where those of the next start. A match has a span for each group.
INLINE const span *matches_end(const matches *m, uint32_t text) {
  uint32_t words;
  memcpy(&words, m->ends + text * sizeof words, sizeof words);
  return m->spans + words / 2;
}

// Says for each ASCII character whether a valid expression matches it.
void match_ascii(wp_value regex, bool is_matched[ASCII]);

#endif
