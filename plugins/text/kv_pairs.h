// Gathers kv's values by key, in the order of the text. All keys and values must be padded.
#ifndef KV_PAIRS_H
#define KV_PAIRS_H

#include "buffer.h"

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

// It notes brackets in passing, which saves reading each key twice.
INLINE uint32_t hash_key(wp_value key, bool *has_bracket) {
  const uint64_t ones = 0x0101010101010101, odd = 0x9E3779B97F4A7C15;
  uint64_t hash = hash_seed + key.size, brackets = 0;
  for (uint32_t i = 0; i < key.size; i += sizeof hash) {
    uint64_t word;
    memcpy(&word, key.data + i, sizeof word);
    if (key.size - i < sizeof word) word &= ((uint64_t)1 << 8 * (key.size - i)) - 1;
    uint64_t zero_at_bracket = word ^ '[' * ones;
    brackets |= (zero_at_bracket - ones) & ~zero_at_bracket;
    hash = (hash ^ word) * odd;
    hash ^= hash >> 32;
  }
  *has_bracket = brackets & 0x80 * ones;
  return (uint32_t)(hash * odd >> 32);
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
  bool has_bracket;
  uint32_t hash = hash_key(key, &has_bracket);
  pair **slot = slot_of(p, key, hash);
  if (*slot) {
    add_repeat(*slot, value);
    return;
  }
  if (has_bracket || key.size == 0) p->has_reference = true;
  *slot = &p->list[p->count++];
  **slot = (pair){key.data, key.size, hash, value, NULL};
}

pair *find_pair(const pairs *p, wp_value key);
// Follows Logstash, where a key's only value so far is repeated by any part of it. It remembers the text.
bool is_repeated(const pairs *p, wp_value key, wp_value text);
// Returns a key's one value, or an array of its several.
wp_value value_of(const pair *p);
wp_value as_object(const pairs *p);

#endif
