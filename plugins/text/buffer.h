// Texts, and buffers in scratch memory.
//
// Text is read a vector at a time, and so past its end. A "padded" text has a vector of memory after it, whatever that holds.
// Buffers are padded. So is all that was allocated before a call of pad, such as a batch's values or a plugin's options.
#ifndef BUFFER_H
#define BUFFER_H

#include <string.h>
#include <wasm_simd128.h>

#include "wasmpipe.h"

// A call costs a guest far more than it does native code.
#define INLINE static inline __attribute__((always_inline))
#define RARELY(condition) __builtin_expect((condition), false)
#define COUNT(array) (sizeof(array) / sizeof(array)[0])
#define TEXT(literal) ((wp_value){WP_STRING, sizeof(literal) - 1, (literal)})
#define JOIN(...) wp_join((wp_value[]){__VA_ARGS__}, COUNT(((wp_value[]){__VA_ARGS__})))
#define CALL(service, ...) wp_call(service, (wp_value[]){__VA_ARGS__}, COUNT(((wp_value[]){__VA_ARGS__})))

enum { VECTOR = 16, HEADER = 4 };

INLINE void pad(void) { wp_scratch(VECTOR); }

INLINE wp_value between(const char *start, const char *end) { return (wp_value){WP_STRING, (uint32_t)(end - start), start}; }
INLINE const char *end_of(wp_value text) { return text.data + text.size; }
INLINE bool is_same(wp_value a, wp_value b) { return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0); }

INLINE bool starts_with(const char *at, const char *end, wp_value prefix) {
  if ((uint32_t)(end - at) < prefix.size || *at != *prefix.data) return false;
  return prefix.size == 1 || memcmp(at, prefix.data, prefix.size) == 0;
}

// It is wp_next for what is known to be an array or object.
INLINE bool next_value(wp_value *rest, wp_value *item) {
  if (rest->size == 0) return false;
  uint32_t header;
  memcpy(&header, rest->data, HEADER);
  *item = (wp_value){(wp_kind)(header & 15), header >> 4, rest->data + HEADER};
  rest->data += HEADER + item->size;
  rest->size -= HEADER + item->size;
  return true;
}

// Returns the reason that configure gives for a refusal.
#define REFUSAL(...) JOIN(__VA_ARGS__, TEXT("\0")).data

// Start from {0}. It may hold structs of one type instead of text.
typedef struct {
  char *data;
  uint32_t size, capacity;
} buffer;

// Returns a larger copy. It takes no pointer, so that a caller's buffer can stay in registers.
buffer grown(buffer old, uint32_t more);

// Makes a buffer longer, and returns the new part.
INLINE void *extend(buffer *b, uint32_t size) {
  if (RARELY(b->capacity - b->size <= size)) *b = grown(*b, size);
  b->size += size;
  return b->data + b->size - size;
}

INLINE wp_value contents(const buffer *b, wp_kind kind) { return (wp_value){kind, b->size, b->data}; }

// Both the source and the destination must be padded.
INLINE void copy_padded(char *to, wp_value from) {
  if (from.size > 2 * VECTOR) {
    memcpy(to, from.data, from.size);
    return;
  }
  if (from.size > 0) wasm_v128_store(to, wasm_v128_load(from.data));
  if (from.size > VECTOR) wasm_v128_store(to + VECTOR, wasm_v128_load(from.data + VECTOR));
}

INLINE void append_byte(buffer *b, char c) { *(char *)extend(b, 1) = c; }
INLINE void append_padded(buffer *b, wp_value text) { copy_padded(extend(b, text.size), text); }

INLINE void put_header(char *at, wp_kind kind, uint32_t size) {
  uint32_t header = size << 4 | kind;
  memcpy(at, &header, HEADER);
}

// Writes a padded value as an item of an array, or as a key or member of an object. It returns the place after it.
INLINE char *put_value(char *at, wp_value value) {
  put_header(at, value.kind, value.size);
  copy_padded(at + HEADER, value);
  return at + HEADER + value.size;
}

INLINE void append_value(buffer *b, wp_value value) { put_value(extend(b, HEADER + value.size), value); }

// What is appended between these two becomes one value.
INLINE uint32_t begin_value(buffer *b) {
  extend(b, HEADER);
  return b->size;
}

INLINE void end_value(buffer *b, uint32_t start, wp_kind kind) { put_header(b->data + start - HEADER, kind, b->size - start); }

#endif
