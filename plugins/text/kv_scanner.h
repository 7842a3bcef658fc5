// Finds a text's pairs as Logstash does. A pattern defines them, and most texts can be read faster by hand.
#ifndef KV_SCANNER_H
#define KV_SCANNER_H

#include "byte_set.h"
#include "pattern.h"

// The options that say what a pair looks like.
typedef struct {
  wp_value field_split, value_split, field_split_pattern, value_split_pattern, whitespace;
  bool include_brackets;
} kv_syntax;

// The scanners append these to a buffer. Both parts lie in the text.
typedef struct {
  const char *key, *key_end, *value, *value_end;
} found_pair;

typedef struct {
  pattern pattern;
  uint32_t key, enclosed, bare;
} pattern_scanner;

// It returns NULL, or why the options are refused.
const char *configure_pattern_scanner(pattern_scanner *s, const kv_syntax *syntax);
// Reports false if the matcher used up its steps.
bool scan_by_pattern(const pattern_scanner *s, wp_value text, buffer *found);

typedef struct {
  bool is_usable, needs_ascii, is_lenient;
  // What each byte does, and the byte that closes what it opens.
  uint8_t roles[256];
  char closers[256];
  // Both also have the backslash.
  byte_set key_ends, value_ends;
} hand_scanner;

// The syntax must be one that the pattern scanner accepts.
void configure_hand_scanner(hand_scanner *s, const kv_syntax *syntax);
// The text must be padded. It reports false, and appends nothing, if only the pattern can tell what the pairs are.
bool scan_by_hand(const hand_scanner *s, wp_value text, buffer *found);

#endif
