// The parts of a text that redact replaces, and the readers that find them where a pattern cannot.
#ifndef REDACT_FINDS_H
#define REDACT_FINDS_H

#include "buffer.h"

typedef struct find {
  const char *start, *end;
  struct find *next;
} find;

// A text to search. It is padded.
typedef struct {
  const char *start, *end;
  wp_event event;
  // A bit for each detector that may find something in it.
  uint32_t suspicions;
  // They are in no order, and may overlap.
  find *finds;
} subject;

// It ignores an empty part.
INLINE void add_find(subject *s, const char *start, const char *end) {
  if (start >= end) return;
  find *added = wp_scratch(sizeof *added);
  *added = (find){start, end, s->finds};
  s->finds = added;
}

void find_cards(subject *s);

// These add the part of a pattern's match that is an address, if any is.
void confirm_ipv4(subject *s, const char *start, const char *end);
void confirm_ipv6(subject *s, const char *start, const char *end);
// Reports whether a text has colons as an IPv6 address does, and a time of day does not.
bool has_ipv6_colons(const subject *s);

// Leads from a name, which may be in quotes or brackets, to its value.
#define SEPARATOR_PATTERN "(?:\\\\*+[\"']|%22)?(?:\\]|%5[Dd])?[ \\t]*+(?:=>|[:=]=?|%3[ADad])[ \\t]*+"

// Reports whether a field with this name holds a secret.
bool is_label(wp_value name);
// Its matches end where a secret value starts.
wp_value label_pattern(void);
// Adds the secrets in the value that starts here, and returns where that ends.
const char *read_labelled(subject *s, const char *at);

#endif
