#include "redact_detect.h"

#include "byte_set.h"
#include "pattern.h"
#include "redact_clues.h"
#include "redact_patterns.h"

// One way to find a kind of data.
typedef struct {
  const char *kind;
  // A text is searched only if it has one of the clues, and passes any further test.
  const char *clues;
  bool (*may_hold)(const subject *s);
  // Either it searches by hand, or a pattern does.
  void (*search)(subject *s);
  const char *expression;
  // If set, it adds the part of a match that is real.
  void (*confirm)(subject *s, const char *start, const char *end);
  // The secrets are in the value after each match of label_pattern.
  bool finds_labels;
} method;

static bool has_at_sign(const subject *s) { return find_either('@', '@', s->start, s->end) < s->end; }

// A label may have any letter beyond ASCII, since some of those are a k or an s when case is ignored.
static const method methods[] = {
    {"email", "@", .expression = EMAIL_PATTERN},
    {"email", "%40|2540", .expression = ENCODED_EMAIL_PATTERN},
    {"card", "#~~~~~~~~~~~~", .search = find_cards},
    {"ip", "#.#.|#.##.|#.###.", .expression = IPV4_PATTERN, .confirm = confirm_ipv4},
    {"ip", ":", has_ipv6_colons, .expression = IPV6_PATTERN, .confirm = confirm_ipv6},
    {"token", "eyj|akia|asia|aiza|gh?_|b_pat|glpat|xox|k_l|k_t|sk-", .expression = MARKED_TOKEN_PATTERN},
    {"token", "begin", .expression = PRIVATE_KEY_PATTERN},
    {"token", ":/|:\\", has_at_sign, .expression = URL_PASSWORD_PATTERN},
    {"token", "bearer", .expression = BEARER_PATTERN},
    {"token", "uthor", .expression = AUTHORIZATION_PATTERN},
    {"token", "token|secr|pass|pwd|key|^", .finds_labels = true},
};

static clue_table clues;
static clue_bits clues_of[COUNT(methods)];

// Every subject is suspected of this, which stands for the operator's patterns.
enum { ANYTHING = 1 << COUNT(methods) };

struct detector {
  const method *method;
  uint32_t suspicion;
  pattern pattern;
  // The groups to replace. Where none takes part, the whole match is replaced.
  uint32_t *secrets, secret_count;
  detector *next;
};

static const char *add_detector(detector **all, const method *m, uint32_t suspicion, wp_value expression) {
  detector *d = wp_alloc(sizeof *d);
  *d = (detector){.method = m, .suspicion = suspicion, .next = *all};
  *all = d;
  if (m->search) return NULL;
  d->pattern = compile_pattern(expression);
  if (d->pattern.handle.kind == WP_MISSING) return REFUSAL(TEXT("patterns: "), wp_string(wp_error()));
  d->secrets = wp_alloc(d->pattern.group_count * sizeof *d->secrets);
  for (uint32_t group = group_named(&d->pattern, "secret", 0); group < d->pattern.group_count;) {
    d->secrets[d->secret_count++] = group;
    group = group_named(&d->pattern, "secret", group + 1);
  }
  return NULL;
}

const char *configure_detectors(detector **all, wp_value kinds, wp_value patterns) {
  static const method plain = {0};
  if (clues.used[0] == 0) {
    for (size_t i = 0; i < COUNT(methods); i++) clues_of[i] = add_clues(&clues, methods[i].clues);
  }
  const char *refusal = NULL;
  for (wp_value kind; wp_next(&kinds, &kind);) {
    for (size_t i = 0; i < COUNT(methods) && !refusal; i++) {
      const method *m = &methods[i];
      if (wp_equals(kind, m->kind)) refusal = add_detector(all, m, 1 << i, m->finds_labels ? label_pattern() : wp_string(m->expression));
    }
  }
  for (wp_value expression; !refusal && wp_next(&patterns, &expression);) refusal = add_detector(all, &plain, ANYTHING, expression);
  return *all ? refusal : "there is nothing to look for: give detect or patterns";
}

INLINE void add_secrets(const detector *d, subject *s, const span *match) {
  bool has_secret = false;
  for (uint32_t i = 0; i < d->secret_count; i++) {
    span secret = match[d->secrets[i]];
    if (secret.start < 0) continue;
    has_secret = true;
    add_find(s, s->start + secret.start, s->start + secret.end);
  }
  if (!has_secret) add_find(s, s->start + match->start, s->start + match->end);
}

INLINE void read_matches(const detector *d, subject *s, const span *match, const span *end) {
  for (const char *read = s->start; match < end; match += d->pattern.group_count) {
    if (d->method->finds_labels) {
      // A label within the last value has gone with it.
      if (s->start + match->end >= read) read = read_labelled(s, s->start + match->end);
    } else if (d->method->confirm) {
      d->method->confirm(s, s->start + match->start, s->start + match->end);
    } else {
      add_secrets(d, s, match);
    }
  }
}

static void search_by_pattern(const detector *d, subject *const *suspects, uint32_t count) {
  uint32_t size = 0;
  for (uint32_t i = 0; i < count; i++) size += HEADER + (suspects[i]->end - suspects[i]->start);
  buffer texts = grown((buffer){0}, size);
  for (uint32_t i = 0; i < count; i++) append_value(&texts, between(suspects[i]->start, suspects[i]->end));
  matches found = find_matches(d->pattern.handle, contents(&texts, WP_ARRAY));
  const span *first = found.spans;
  for (uint32_t i = 0; i < count; i++) {
    const span *end = matches_end(&found, i);
    if (found.statuses[i] == WP_OUT_OF_STEPS) {
      wp_fail(suspects[i]->event, "a pattern used up its step budget, so the event may still hold what it looks for");
    } else {
      read_matches(d, suspects[i], first, end);
    }
    first = end;
  }
}

INLINE uint32_t suspicions_of(const subject *s) {
  clue_bits found = find_clues(&clues, s->start, s->end);
  uint32_t suspicions = ANYTHING;
#pragma clang loop unroll(full)
  for (size_t i = 0; i < COUNT(methods); i++) suspicions |= (uint32_t)overlap(found, clues_of[i]) << i;
  return suspicions;
}

void detect(const detector *all, subject *subjects, uint32_t count) {
  uint32_t wanted = 0, suspected = 0;
  for (const detector *d = all; d; d = d->next) wanted |= d->suspicion;
  for (subject *s = subjects; s < subjects + count; s++) {
    // One that has a find already is replaced whole.
    if (!s->finds) s->suspicions = wanted == ANYTHING ? ANYTHING : suspicions_of(s);
    suspected |= s->suspicions;
  }
  subject **suspects = (subject **)wp_scratch(count * sizeof(subject *));
  for (const detector *d = all; d; d = d->next) {
    if (!(suspected & d->suspicion)) continue;
    const method *m = d->method;
    uint32_t suspect_count = 0;
    for (subject *s = subjects; s < subjects + count; s++) {
      if (!(s->suspicions & d->suspicion) || (m->may_hold && !m->may_hold(s))) continue;
      if (m->search) {
        m->search(s);
      } else {
        suspects[suspect_count++] = s;
      }
    }
    if (suspect_count > 0) search_by_pattern(d, suspects, suspect_count);
  }
}
