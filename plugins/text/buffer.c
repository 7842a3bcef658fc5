#include "buffer.h"

__attribute__((noinline)) buffer grown(buffer old, uint32_t more) {
  enum { LEAST = 64 };
  uint64_t capacity = 2 * (uint64_t)old.size + more + LEAST;
  if (capacity > INT32_MAX) WP_PANIC(TEXT("out of memory"));
  buffer larger = {wp_scratch(capacity + VECTOR), old.size, (uint32_t)capacity};
  if (old.size > 0) memcpy(larger.data, old.data, old.size);
  return larger;
}
