// Card numbers and IP addresses.
#include "byte_set.h"
#include "redact_finds.h"

enum { FEWEST_CARD_DIGITS = 13, MOST_CARD_DIGITS = 19 };

INLINE bool is_digit(char c) { return c >= '0' && c <= '9'; }
INLINE bool is_hex(char c) { return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f'); }

// Adds each run of whole groups from here that passes the Luhn check.
INLINE void find_cards_from(subject *s, const char *start, const char *end) {
  // Every second digit from the last is doubled, so the sum is kept for the case that one more follows, too.
  uint32_t sum = 0, sum_if_followed = 0, digits = 0;
  for (const char *at = start; at < end && digits < MOST_CARD_DIGITS; at++) {
    if (!is_digit(*at)) continue;
    uint32_t digit = *at - '0', before = sum;
    sum = sum_if_followed + digit;
    sum_if_followed = before + (digit < 5 ? 2 * digit : 2 * digit - 9);
    digits++;
    if (digits >= FEWEST_CARD_DIGITS && sum % 10 == 0 && (at + 1 == end || !is_digit(at[1]))) add_find(s, start, at + 1);
  }
}

// A card may start at any group of a run of digits, since other numbers may stand next to it.
INLINE void find_cards_in(subject *s, const char *run, const char *end) {
  const char *after_escape = run > s->start && run[-1] == '%' ? run + 2 : run;
  for (const char *at = run; end - at >= FEWEST_CARD_DIGITS; at++) {
    // No issuer's numbers start with other digits, and times in milliseconds do.
    if (*at >= '2' && *at <= '6' && (at == run || at == after_escape || !is_digit(at[-1]))) find_cards_from(s, at, end);
  }
}

void find_cards(subject *s) {
  static const byte_set digits = {{8, 8, 8, 8, 8, 8, 8, 8, 8, 8}};
  const char *end = s->end;
  for (const char *run = find_any(&digits, s->start, end); run < end;) {
    const char *at = run + 1;
    while (at < end && (is_digit(*at) || ((*at == ' ' || *at == '-') && at + 1 < end && is_digit(at[1])))) at++;
    find_cards_in(s, run, at);
    run = find_any(&digits, at, end);
  }
}

// Reports whether a text is four numbers up to 255, with dots between them.
static bool is_quad(const char *at, const char *end, bool may_lead_with_zero) {
  for (int part = 1;; part++) {
    const char *start = at;
    int number = 0;
    for (; at < end && is_digit(*at) && number <= 255; at++) number = 10 * number + *at - '0';
    if (at == start || number > 255 || (*start == '0' && at - start > 1 && !may_lead_with_zero)) return false;
    if (at == end || *at != '.') return at == end && part == 4;
    at++;
  }
}

void confirm_ipv4(subject *s, const char *start, const char *end) {
  if (is_quad(start, end, true)) add_find(s, start, end);
}

// The bare "::" does not count.
static bool is_ipv6(const char *at, const char *end) {
  enum { GROUPS = 8, MOST_DIGITS = 4 };
  bool has_gap = starts_with(at, end, TEXT("::"));
  if (has_gap) at += 2;
  int groups = 0;
  for (;;) {
    const char *group = at;
    while (at < end && is_hex(*at)) at++;
    if (at == group || at - group > MOST_DIGITS) return false;
    if (at < end && *at == '.') {
      if (!is_quad(group, end, false)) return false;
      groups += 2;
      break;
    }
    groups++;
    if (at == end) break;
    if (*at++ != ':') return false;
    if (at < end && *at == ':' && !has_gap) {
      has_gap = true;
      if (++at == end) break;
    }
  }
  return has_gap ? groups < GROUPS : groups == GROUPS;
}

static const char *last_of(char c, const char *start, const char *end) {
  while (end > start && end[-1] != c) end--;
  return end > start ? end - 1 : start;
}

// It allows for a port or punctuation after the address.
void confirm_ipv6(subject *s, const char *start, const char *end) {
  const char *before_dots = end;
  while (before_dots > start && before_dots[-1] == '.') before_dots--;
  const char *ends[] = {end, before_dots, last_of(':', start, end), last_of('.', start, end)};
  for (size_t i = 0; i < COUNT(ends); i++) {
    if (is_ipv6(start, ends[i])) {
      add_find(s, start, ends[i]);
      return;
    }
  }
}

bool has_ipv6_colons(const subject *s) {
  // An address without "::" has seven colons, or six before an IPv4 address.
  enum { FEWEST_COLONS = 6, FARTHEST_APART = 5 };
  int colons = 0;
  for (const char *last = NULL, *at = s->start;; last = at++) {
    at = find_either(':', ':', at, s->end);
    if (at == s->end) return false;
    colons = last && at - last <= FARTHEST_APART ? colons + 1 : 1;
    if (colons == FEWEST_COLONS || (last && at - last == 1)) return true;
  }
}
