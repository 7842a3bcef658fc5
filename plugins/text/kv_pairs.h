// Gathers kv's values by key, in the order of the text. All keys and values must be padded.
#ifndef KV_PAIRS_H
#define KV_PAIRS_H

#include "kv_scanner.h"

typedef struct repeats repeats;

typedef struct {
  const char *key;
  uint32_t key_size, hash;
  wp_value first;
  // It is NULL while the key has one value.
  repeats *repeats;
} pair;

// Start from {0}. It lives in scratch memory.
typedef struct {
  pair *list;
  uint32_t count, capacity;
  // A hash table of pointers into the list, SLOTS_PER_PAIR times its capacity.
  pair **slots;
  // Some key has a bracket or is empty, so a reference may read it as something other than one name.
  bool has_reference;
} pairs;

enum { SLOTS_PER_PAIR = 4 };

// It is random, so that no text can be written to make keys collide.
extern uint64_t hash_seed;
void seed_hashes(void);

// The capacity is a power of two.
void reserve_pairs(pairs *p, uint32_t capacity);
void add_repeat(pair *known, wp_value value);

INLINE wp_value key_of(const pair *p) { return (wp_value){WP_STRING, p->key_size, p->key}; }

// Adds up to a vector of a key to its hash. It notes brackets in passing, which saves reading each key twice.
INLINE uint64_t hash_part(uint64_t hash, const char *at, uint32_t size, bool *has_bracket) {
  const uint64_t odd = 0x9E3779B97F4A7C15;
  v128_t places = wasm_i8x16_const(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  v128_t bytes = wasm_v128_load(at) & wasm_i8x16_gt(wasm_i8x16_splat((int8_t)size), places);
  *has_bracket |= wasm_i8x16_bitmask(wasm_i8x16_eq(bytes, wasm_i8x16_const_splat('['))) != 0;
  hash = (hash ^ wasm_u64x2_extract_lane(bytes, 0)) * odd;
  hash = (hash ^ hash >> 32 ^ wasm_u64x2_extract_lane(bytes, 1)) * odd;
  return hash ^ hash >> 32;
}

INLINE uint32_t hash_key(uint64_t seed, wp_value key, bool *has_bracket) {
  uint64_t hash = seed + key.size;
  for (; RARELY(key.size > VECTOR); key.size -= VECTOR) {
    hash = hash_part(hash, key.data, VECTOR, has_bracket);
    key.data += VECTOR;
  }
  return (uint32_t)hash_part(hash, key.data, key.size, has_bracket);
}

// Returns the key's slot, or the empty one where it belongs.
INLINE pair **slot_of(const pairs *p, wp_value key, uint32_t hash) {
  for (uint32_t i = hash;; i++) {
    pair **slot = &p->slots[i & (SLOTS_PER_PAIR * p->capacity - 1)];
    if (!*slot || ((*slot)->hash == hash && is_same(key_of(*slot), key))) return slot;
  }
}

INLINE void add_pair(pairs *p, wp_value key, wp_value value) {
  if (p->count == p->capacity) reserve_pairs(p, p->capacity ? 2 * p->capacity : 2);
  uint32_t hash = hash_key(hash_seed, key, &p->has_reference);
  pair **slot = slot_of(p, key, hash);
  if (*slot) {
    add_repeat(*slot, value);
    return;
  }
  if (key.size == 0) p->has_reference = true;
  *slot = &p->list[p->count++];
  **slot = (pair){key.data, key.size, hash, value, NULL};
}

pair *find_pair(const pairs *p, wp_value key);
// Follows Logstash, where a key's only value so far is repeated by any part of it. It remembers the text.
bool is_repeated(const pairs *p, wp_value key, wp_value text);
// Returns a key's one value, or an array of its several.
wp_value value_of(const pair *p);
wp_value as_object(const pairs *p);

// Makes an object of a text's pairs without gathering them. It is missing if a key may repeat, or has a bracket.
wp_value as_distinct_object(const buffer *found, uint32_t text_size, bool keeps_empty);

#endif
