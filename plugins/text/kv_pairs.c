#define _GNU_SOURCE // for memmem
#include "kv_pairs.h"

#include <wasi/api.h>

struct repeats {
  // All the key's values, as the items of an array.
  buffer items;
  wp_value second;
  // Its keys are the values so far, where repeats are refused.
  pairs texts;
};

uint64_t hash_seed;

void seed_hashes(void) {
  if (__wasi_random_get((uint8_t *)&hash_seed, sizeof hash_seed) != 0) WP_PANIC(TEXT("the host gives no random numbers"));
}

void reserve_pairs(pairs *p, uint32_t capacity) {
  const pair *old = p->list;
  size_t slots_size = sizeof(pair *) * SLOTS_PER_PAIR * capacity;
  p->capacity = capacity;
  p->list = wp_scratch(capacity * sizeof *p->list);
  p->slots = (pair **)memset(wp_scratch(slots_size), 0, slots_size);
  for (uint32_t i = 0; i < p->count; i++) {
    p->list[i] = old[i];
    *slot_of(p, key_of(&old[i]), old[i].hash) = &p->list[i];
  }
}

void add_repeat(pair *known, wp_value value) {
  if (!known->repeats) {
    known->repeats = wp_scratch(sizeof *known->repeats);
    *known->repeats = (repeats){.second = value};
    append_value(&known->repeats->items, known->first);
  }
  append_value(&known->repeats->items, value);
}

pair *find_pair(const pairs *p, wp_value key) {
  bool has_bracket = false;
  return p->count ? *slot_of(p, key, hash_key(hash_seed, key, &has_bracket)) : NULL;
}

// Reports whether the text is new.
static bool remember(pairs *texts, wp_value text) {
  if (find_pair(texts, text)) return false;
  add_pair(texts, text, (wp_value){0});
  return true;
}

bool is_repeated(const pairs *p, wp_value key, wp_value text) {
  const pair *known = find_pair(p, key);
  if (!known) return false;
  wp_value first = known->first;
  if (!known->repeats) return first.kind == WP_STRING && (text.size == 0 || memmem(first.data, first.size, text.data, text.size));
  pairs *texts = &known->repeats->texts;
  if (texts->count == 0) {
    remember(texts, first);
    remember(texts, known->repeats->second);
  }
  return !remember(texts, text);
}

__attribute__((always_inline)) wp_value value_of(const pair *p) { return p->repeats ? contents(&p->repeats->items, WP_ARRAY) : p->first; }

wp_value as_object(const pairs *p) {
  const pair *end = p->list + p->count;
  uint32_t size = 0;
  for (const pair *member = p->list; member < end; member++) size += 2 * HEADER + member->key_size + value_of(member).size;
  buffer object = grown((buffer){0}, size);
  for (const pair *member = p->list; member < end; member++) {
    append_value(&object, key_of(member));
    append_value(&object, value_of(member));
  }
  return contents(&object, WP_OBJECT);
}

__attribute__((noinline)) wp_value as_distinct_object(const buffer *found, uint32_t text_size, bool keeps_empty) {
  uint32_t count = found->size / sizeof(found_pair), mask = UINT32_MAX >> __builtin_clz(SLOTS_PER_PAIR * count + 1);
  size_t slots_size = (mask + 1) * sizeof(uint32_t);
  uint32_t *hashes = memset(wp_scratch(slots_size), 0, slots_size);
  char *object = wp_scratch(text_size + count * 2 * HEADER + VECTOR), *at = object;
  uint64_t seed = hash_seed;
  bool has_bracket = false;
  for (const found_pair *p = (const found_pair *)found->data, *end = p + count; p < end; p++) {
    wp_value key = between(p->key, p->key_end), value = between(p->value, p->value_end);
    if (value.size == 0 && !keeps_empty) continue;
    uint32_t hash = hash_key(seed, key, &has_bracket), slot = hash & mask;
    // Zero marks an empty slot.
    hash |= 1;
    for (; RARELY(hashes[slot] != 0); slot = (slot + 1) & mask) {
      if (hashes[slot] == hash) return (wp_value){0};
    }
    hashes[slot] = hash;
    at = put_value(put_value(at, key), value);
  }
  return (wp_value){has_bracket ? WP_MISSING : WP_OBJECT, at - object, object};
}
