// Searches a text for any of a set of ASCII bytes, a vector at a time.
#ifndef BYTE_SET_H
#define BYTE_SET_H

#include "buffer.h"

// A byte's low four bits choose a row, and its high bits a bit of that row.
typedef struct {
  uint8_t rows[VECTOR];
} byte_set;

INLINE void add_byte(byte_set *set, uint8_t c) { set->rows[c & 15] |= 1 << (c >> 4); }

// The text must be padded. It returns end if the text has none of them.
INLINE const char *find_any(const byte_set *set, const char *at, const char *end) {
  v128_t rows = wasm_v128_load(set->rows);
  v128_t bits = wasm_u8x16_const(1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0);
  v128_t low = wasm_u8x16_const_splat(15);
  for (; at < end; at += VECTOR) {
    v128_t bytes = wasm_v128_load(at);
    v128_t row = wasm_i8x16_swizzle(rows, bytes & low);
    v128_t bit = wasm_i8x16_swizzle(bits, wasm_u16x8_shr(bytes, 4) & low);
    uint32_t found = wasm_i8x16_bitmask(wasm_i8x16_eq(row & bit, wasm_u8x16_const_splat(0))) ^ 0xFFFF;
    if (found) {
      at += __builtin_ctz(found);
      break;
    }
  }
  return at < end ? at : end;
}

// The same for two bytes, which need not be ASCII.
INLINE const char *find_either(char a, char b, const char *at, const char *end) {
  v128_t all_a = wasm_i8x16_splat(a), all_b = wasm_i8x16_splat(b);
  for (; at < end; at += VECTOR) {
    v128_t bytes = wasm_v128_load(at);
    uint32_t found = wasm_i8x16_bitmask(wasm_i8x16_eq(bytes, all_a) | wasm_i8x16_eq(bytes, all_b));
    if (found) {
      at += __builtin_ctz(found);
      break;
    }
  }
  return at < end ? at : end;
}

INLINE bool is_ascii(wp_value padded) {
  for (uint32_t i = 0; i < padded.size; i += VECTOR) {
    uint32_t found = wasm_i8x16_bitmask(wasm_v128_load(padded.data + i));
    if (found) return i + __builtin_ctz(found) >= padded.size;
  }
  return true;
}

#endif
