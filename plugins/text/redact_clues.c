#include "redact_clues.h"

static bool fits(char character, int byte) {
  bool is_digit = byte >= '0' && byte <= '9';
  switch (character) {
    case '#': return is_digit;
    case '~': return is_digit || byte == ' ' || byte == '-';
    case '?': return true;
    case '^': return byte >= 0x80;
    default: return character == (byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte);
  }
}

clue_bits add_clues(clue_table *table, const char *clues) {
  clue_bits lasts = {0};
  while (*clues) {
    size_t size = strcspn(clues, "|");
    int half = table->used[0] + size > 64;
    if (table->used[half] + size > 64) WP_PANIC(TEXT("the clues have more characters than there are bits"));
    for (size_t i = 0; i < size; i++) {
      uint64_t bit = (uint64_t)1 << table->used[half]++;
      if (i == 0) table->firsts.halves[half] |= bit;
      if (i == size - 1) lasts.halves[half] |= bit;
      for (int byte = 0; byte < 256; byte++) table->fits[byte].halves[half] |= fits(clues[i], byte) ? bit : 0;
    }
    clues += size + (clues[size] == '|');
  }
  return lasts;
}

clue_bits find_clues(const clue_table *table, const char *at, const char *end) {
  v128_t firsts = wasm_v128_load(&table->firsts), matched = wasm_i64x2_const_splat(0), seen = matched;
#pragma clang loop unroll_count(4)
  for (; at < end; at++) {
    matched = (wasm_i64x2_add(matched, matched) | firsts) & wasm_v128_load(&table->fits[(uint8_t)*at]);
    seen |= matched;
  }
  clue_bits found;
  wasm_v128_store(&found, seen);
  return found;
}
