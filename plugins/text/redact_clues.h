// Looks for many short clues in one pass over a text, by the shift-and method.
//
// In a clue, a letter stands for itself in either case, # for a digit, ~ for a digit, space or hyphen,
// ? for any byte and ^ for a byte beyond ASCII.
#ifndef REDACT_CLUES_H
#define REDACT_CLUES_H

#include "buffer.h"

// Each character of each clue has a bit.
typedef struct {
  uint64_t halves[2];
} clue_bits;

// Start from zeros.
typedef struct {
  // The characters that each byte fits, and the first of each clue.
  clue_bits fits[256], firsts;
  uint32_t used[2];
} clue_table;

// Takes clues with | between them, and returns the bits that show any of them.
clue_bits add_clues(clue_table *table, const char *clues);
clue_bits find_clues(const clue_table *table, const char *at, const char *end);

INLINE bool overlap(clue_bits a, clue_bits b) { return (a.halves[0] & b.halves[0]) | (a.halves[1] & b.halves[1]); }

#endif
