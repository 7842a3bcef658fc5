// The filter that takes personal data and credentials out of text.
#include "options.h"
#include "redact_detect.h"

// A field to search, or the whole event.
typedef struct {
  wp_value field;
  wp_column column;
  // Its own name, or that of a field above it, is a label.
  bool is_labelled;
} target;

typedef struct {
  wp_value fields, detect, patterns, replacement, key, ecs_compatibility;

  target *targets;
  uint32_t target_count;
  detector *detectors;
  bool looks_for_labels;
  // It is set where fields are named, since a card number may have been parsed as one.
  bool searches_numbers;
} redact;

static const wp_option options[] = {
    {OPTION(redact, fields, "list(field)"),
     .help = "The fields to search, with all that is in them. The default is every string of the event, outside @metadata."},
    {OPTION(redact, detect, "list(string)"), .choices_json = JSON(["email", "card", "ip", "token"]),
     .help = "The kinds to find. The default is all, or none if there are patterns."},
    {OPTION(redact, patterns, "list(string)"),
     .help = "Regular expressions of your own. Where a group named secret takes part in a match, only that is replaced."},
    {OPTION(redact, replacement, "string"), .help = "The text to put in place of each find. The default is [REDACTED]."},
    {OPTION(redact, key, "secret"),
     .help = "In place of replacement, the key of a hash, so that equal finds stay equal: 32 hex digits of their HMAC-SHA256."},
    ECS_OPTION(redact),
    {0},
};

enum {
  HASH_BYTES = 16,
  // So many events are searched together, which keeps the buffers small and in the processor's cache.
  EVENTS_AT_ONCE = 64
};

static bool has_label(wp_value reference) {
  for (const char *at = reference.data, *end = end_of(reference); at < end; at++) {
    const char *name = at;
    while (at < end && *at != ']') at++;
    if (is_label(between(name, at))) return true;
  }
  return false;
}

static const char *configure_targets(redact *f) {
  f->targets = wp_alloc((1 + f->fields.size / HEADER) * sizeof *f->targets);
  for (wp_value rest = f->fields, reference, field; wp_next(&rest, &reference);) {
    wp_value reply = CALL("field.compile", reference);
    if (!wp_next(&reply, &field)) return wp_error();
    f->targets[f->target_count++] = (target){field, wp_read(field), f->looks_for_labels && has_label(reference)};
  }
  f->searches_numbers = f->target_count > 0;
  if (f->target_count == 0) f->targets[f->target_count++] = (target){wp_root(), wp_read(wp_root()), false};
  return NULL;
}

static const char *configure(void *state) {
  redact *f = state;
  if (f->key.kind != WP_MISSING && f->replacement.kind != WP_MISSING) return "give replacement or key, not both";
  if (f->replacement.kind == WP_MISSING) f->replacement = TEXT("[REDACTED]");
  if (f->detect.kind == WP_MISSING && f->patterns.size == 0) {
    const wp_value all[] = {TEXT("email"), TEXT("card"), TEXT("ip"), TEXT("token")};
    f->detect = wp_array(all, COUNT(all));
  }
  for (wp_value rest = f->detect, kind; wp_next(&rest, &kind);) f->looks_for_labels |= wp_equals(kind, "token");
  const char *refusal = configure_detectors(&f->detectors, f->detect, f->patterns);
  if (!refusal) refusal = configure_targets(f);
  pad();
  return refusal;
}

INLINE bool is_container(wp_value value) { return value.kind == WP_ARRAY || value.kind == WP_OBJECT; }

// Takes the next item of an array, or the next member of an object with its name.
INLINE bool next_member(wp_value *rest, wp_value *name, wp_value *member) {
  *name = (wp_value){0};
  return (rest->kind == WP_ARRAY || next_value(rest, name)) && next_value(rest, member);
}

INLINE bool is_exempt(const target *t, wp_value name) { return t->field.kind == WP_PATH && is_same(name, TEXT("@timestamp")); }

// ---- Gathering the texts

static void gather_members(const redact *f, buffer *subjects, wp_event event, wp_value container, bool is_labelled);

INLINE void gather(const redact *f, buffer *subjects, wp_event event, wp_value name, wp_value value, bool is_labelled) {
  if (value.size == 0) return;
  is_labelled = is_labelled || (f->looks_for_labels && is_label(name));
  if (is_container(value)) {
    gather_members(f, subjects, event, value, is_labelled);
  } else if (value.kind == WP_STRING || is_labelled || f->searches_numbers) {
    subject *s = extend(subjects, sizeof *s);
    *s = (subject){.start = value.data, .end = end_of(value), .event = event};
    if (is_labelled) add_find(s, s->start, s->end);
  }
}

static void gather_members(const redact *f, buffer *subjects, wp_event event, wp_value container, bool is_labelled) {
  for (wp_value name, member; next_member(&container, &name, &member);) gather(f, subjects, event, name, member, is_labelled);
}

INLINE void gather_event(const redact *f, buffer *subjects, wp_event event) {
  for (const target *t = f->targets; t < f->targets + f->target_count; t++) {
    wp_value value = wp_get(event, t->column);
    if (value.kind != WP_OBJECT) {
      gather(f, subjects, event, TEXT(""), value, t->is_labelled);
      continue;
    }
    for (wp_value name, member; next_member(&value, &name, &member);) {
      if (!is_exempt(t, name)) gather(f, subjects, event, name, member, t->is_labelled);
    }
  }
}

// ---- Replacing the finds

// The subjects that have finds and are not yet replaced. They are in the order of their places in the batch's values.
typedef struct {
  const subject *next, *end;
} pending;

INLINE bool has_finds(const pending *p, wp_value value) { return p->next < p->end && p->next->end <= end_of(value); }

static find *merged(find *a, find *b) {
  find *first = NULL, **last = &first;
  while (a && b) {
    find **earlier = a->start <= b->start ? &a : &b;
    *last = *earlier;
    last = &(*earlier)->next;
    *earlier = *last;
  }
  *last = a ? a : b;
  return first;
}

static find *sorted(find *list) {
  if (!list->next) return list;
  find *middle = list;
  for (const find *ahead = list->next; ahead && ahead->next; ahead = ahead->next->next) middle = middle->next;
  find *back = middle->next;
  middle->next = NULL;
  return merged(sorted(list), sorted(back));
}

static void append_hash(const redact *f, buffer *b, wp_value text) {
  static const char digits[] = "0123456789abcdef";
  char *hex = extend(b, 2 * HASH_BYTES);
  wp_mark mark = wp_scratch_mark();
  wp_value hash = wp_digest("sha256", f->key, text);
  if (hash.size < HASH_BYTES) WP_PANIC(wp_string(wp_error()));
  for (int i = 0; i < HASH_BYTES; i++) {
    *hex++ = digits[(uint8_t)hash.data[i] >> 4];
    *hex++ = digits[hash.data[i] & 15];
  }
  wp_scratch_release(mark);
}

// Finds that overlap count as one.
static void append_redacted(const redact *f, buffer *b, const subject *s) {
  const char *done = s->start;
  for (const find *next = sorted(s->finds); next;) {
    const char *start = next->start, *end = next->end;
    for (; next && next->start < end; next = next->next) end = next->end > end ? next->end : end;
    append_padded(b, between(done, start));
    if (f->key.kind == WP_MISSING) {
      append_padded(b, f->replacement);
    } else {
      append_hash(f, b, between(start, end));
    }
    done = end;
  }
  append_padded(b, between(done, s->end));
}

// Appends the payload of a value that has finds, and returns its kind.
static wp_kind rewrite(const redact *f, buffer *b, pending *p, wp_value value) {
  if (!is_container(value)) {
    append_redacted(f, b, p->next++);
    return WP_STRING;
  }
  for (wp_value part; next_value(&value, &part);) {
    if (has_finds(p, part)) {
      uint32_t start = begin_value(b);
      end_value(b, start, rewrite(f, b, p, part));
    } else {
      append_value(b, part);
    }
  }
  return value.kind;
}

// The buffer is only room to work in.
INLINE void rewrite_field(const redact *f, buffer *b, pending *p, wp_event event, wp_value field, wp_value name, wp_value value) {
  b->size = 0;
  if (name.kind != WP_MISSING) {
    if (field.kind == WP_HANDLE) append_value(b, field);
    append_value(b, name);
    field = contents(b, WP_PATH);
  }
  uint32_t start = b->size;
  wp_kind kind = rewrite(f, b, p, value);
  wp_set(event, field, (wp_value){kind, b->size - start, b->data + start});
}

INLINE void rewrite_event(const redact *f, buffer *b, pending *p, wp_event event) {
  for (const target *t = f->targets; t < f->targets + f->target_count; t++) {
    wp_value value = wp_get(event, t->column);
    if (!has_finds(p, value)) continue;
    if (value.kind != WP_OBJECT) {
      rewrite_field(f, b, p, event, t->field, (wp_value){0}, value);
      continue;
    }
    for (wp_value name, member; next_member(&value, &name, &member);) {
      if (has_finds(p, member)) rewrite_field(f, b, p, event, t->field, name, member);
    }
  }
}

// ---- The batch

static void redact_events(const redact *f, wp_event from, wp_event to) {
  buffer gathered = grown((buffer){0}, EVENTS_AT_ONCE * sizeof(subject));
  for (wp_event event = from; event < to; event++) gather_event(f, &gathered, event);
  subject *subjects = (subject *)gathered.data;
  uint32_t count = gathered.size / sizeof(subject), with_finds = 0;
  detect(f->detectors, subjects, count);
  for (uint32_t i = 0; i < count; i++) {
    if (subjects[i].finds) subjects[with_finds++] = subjects[i];
  }
  pending p = {subjects, subjects + with_finds};
  buffer room = {0};
  for (wp_event event = from; event < to; event++) {
    if (p.next < p.end && p.next->event == event) {
      rewrite_event(f, &room, &p, event);
    } else {
      wp_unmatched(event);
    }
  }
}

static void filter_batch(void *state, uint32_t count) {
  pad();
  for (wp_event from = 0; from < count; from += EVENTS_AT_ONCE) {
    wp_mark mark = wp_scratch_mark();
    redact_events(state, from, count - from < EVENTS_AT_ONCE ? count : from + EVENTS_AT_ONCE);
    wp_scratch_release(mark);
  }
}

static const char *const features[] = {"pattern.compile", "pattern.find", "digest", NULL};

const wp_plugin redact_plugin = {
    .name = "redact", .version = "1.0.0", .summary = "Replaces email addresses, card numbers, IP addresses and tokens.", .threadsafe = true,
    .options = options, .state_size = sizeof(redact), .configure = configure, .filter_batch = filter_batch,
    .features = features, .unsupported_json = FILTER_ADVICE,
};
