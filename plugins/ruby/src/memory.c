// mruby's allocator. Most of its blocks are small and soon freed, and lists of spare ones are much quicker than malloc.
#include <malloc.h>
#include <stdlib.h>

#include "interpreter.h"
#include "wasmpipe.h"

// Blocks of up to GRAIN * (CLASSES - 1) bytes are kept, by their size in grains.
enum { GRAIN = 16, CLASSES = 9, MOST_SPARES = 2048 };

typedef struct spare {
  struct spare *next;
} spare;

static struct {
  spare *first;
  unsigned count;
} spares[CLASSES];

static void release(void *block) {
  size_t grains = block ? malloc_usable_size(block) / GRAIN : 0;
  if (grains == 0 || grains >= CLASSES || spares[grains].count == MOST_SPARES) {
    free(block);
    return;
  }
  ((spare *)block)->next = spares[grains].first;
  spares[grains].first = block;
  spares[grains].count++;
}

static void *take(size_t size) {
  if (size > (size_t)GRAIN * (CLASSES - 1)) return malloc(size);
  size_t grains = (size + GRAIN - 1) / GRAIN;
  spare *block = spares[grains].first;
  if (!block) return malloc(grains * GRAIN);
  spares[grains].first = block->next;
  spares[grains].count--;
  return block;
}

// mruby collects garbage after a failure, and tries again. A second failure is a trap and not an exception,
// so that no rescue can keep the instance at its limit.
void *allocate(mrb_state *mrb, void *block, size_t size, void *context) {
  (void)mrb;
  (void)context;
  static bool has_failed;
  if (size == 0) {
    release(block);
    return NULL;
  }
  void *resized = block ? realloc(block, size) : take(size);
  if (!resized && has_failed) WP_PANIC(wp_string("out of memory"));
  has_failed = !resized;
  return resized;
}
