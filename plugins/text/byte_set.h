// Searches a text for any of a set of ASCII bytes, a vector at a time.
#ifndef BYTE_SET_H
#define BYTE_SET_H

#include "buffer.h"

// A byte's low four bits choose a row, and its high bits a bit of that row.
typedef struct {
  uint8_t rows[VECTOR];
} byte_set;

INLINE void add_byte(byte_set *set, uint8_t c) { set->rows[c & 15] |= 1 << (c >> 4); }

// These have a bit for each of the next bytes that is wanted.
INLINE uint32_t bits_of_any(const byte_set *set, const char *at) {
  v128_t bytes = wasm_v128_load(at), low = wasm_u8x16_const_splat(15);
  v128_t row = wasm_i8x16_swizzle(wasm_v128_load(set->rows), bytes & low);
  v128_t bit = wasm_i8x16_swizzle(wasm_u8x16_const(1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0), wasm_u16x8_shr(bytes, 4) & low);
  return wasm_i8x16_bitmask(wasm_i8x16_eq(row & bit, wasm_u8x16_const_splat(0))) ^ 0xFFFF;
}

INLINE uint32_t bits_of_either(char a, char b, const char *at) {
  v128_t bytes = wasm_v128_load(at);
  return wasm_i8x16_bitmask(wasm_i8x16_eq(bytes, wasm_i8x16_splat(a)) | wasm_i8x16_eq(bytes, wasm_i8x16_splat(b)));
}

INLINE const char *first_found(const char *at, uint32_t found, const char *end) {
  at += __builtin_ctz(found | 1 << VECTOR);
  return at < end ? at : end;
}

// The text must be padded. It returns end if the text has none of them.
// Most searches end in their first vector, and so skip the loop, whose entry the host charges for.
INLINE const char *find_any(const byte_set *set, const char *at, const char *end) {
  uint32_t found = bits_of_any(set, at);
  while (RARELY(!found) && end - at > VECTOR) {
    at += VECTOR;
    found = bits_of_any(set, at);
  }
  return first_found(at, found, end);
}

// The same for two bytes, which need not be ASCII.
INLINE const char *find_either(char a, char b, const char *at, const char *end) {
  uint32_t found = bits_of_either(a, b, at);
  while (RARELY(!found) && end - at > VECTOR) {
    at += VECTOR;
    found = bits_of_either(a, b, at);
  }
  return first_found(at, found, end);
}

INLINE bool is_ascii(wp_value padded) {
  for (uint32_t i = 0; i < padded.size; i += VECTOR) {
    uint32_t found = wasm_i8x16_bitmask(wasm_v128_load(padded.data + i));
    if (found) return i + __builtin_ctz(found) >= padded.size;
  }
  return true;
}

#endif
