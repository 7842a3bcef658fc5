// The filter that reads key=value pairs.
#include "kv_clean.h"
#include "kv_pairs.h"
#include "kv_scanner.h"
#include "options.h"

// Columns that were asked for one after another.
typedef struct {
  wp_column first, count;
} columns;

typedef struct {
  kv_syntax syntax;
  wp_value source, target, trim_key, trim_value, remove_char_key, remove_char_value, transform_key, transform_value;
  wp_value include_keys, exclude_keys, prefix, default_keys, tag_on_failure, tag_on_timeout, ecs_compatibility;
  bool allow_duplicate_values, allow_empty_values, recursive;
  double timeout_millis;

  pattern_scanner pattern;
  hand_scanner hand;
  cleaner keys, values;
  wp_column source_column, prefix_column;
  columns included, excluded;
  const char *timeout_tag;
  // Pairs are kept just as they are found.
  bool is_plain;

  // The rest is for the current event.
  wp_event event;
  bool has_timed_out, has_object;
} kv;

#define SYNTAX_OPTION(member, its_type) .name = #member, .type = (its_type), .offset = offsetof(kv, syntax.member)

static const wp_option options[] = {
    {OPTION(kv, source, "field"), .default_json = JSON("message"), .help = "The field that holds the text, or an array of texts."},
    {OPTION(kv, target, "field"), .help = "The field that the pairs replace, as an object. Without one they go to the top of the event."},
    {SYNTAX_OPTION(field_split, "string"), .default_json = JSON(" "),
     .help = "The characters between pairs, as inside a character class."},
    {SYNTAX_OPTION(value_split, "string"), .default_json = JSON("="), .help = "The characters between a key and its value, likewise."},
    {SYNTAX_OPTION(field_split_pattern, "string"), .help = "A regular expression to use in place of field_split."},
    {SYNTAX_OPTION(value_split_pattern, "string"), .help = "A regular expression to use in place of value_split."},
    {SYNTAX_OPTION(whitespace, "string"), .default_json = JSON("lenient"), .choices_json = JSON(["lenient", "strict"]),
     .help = "Whether spaces may surround the value_split."},
    {SYNTAX_OPTION(include_brackets, "bool"), .default_json = JSON(true), .help = "Whether (), [] and <> enclose a value, as quotes do."},
    {OPTION(kv, trim_key, "string"), .help = "Characters to take off both ends of a key."},
    {OPTION(kv, trim_value, "string"), .help = "Characters to take off both ends of a value."},
    {OPTION(kv, remove_char_key, "string"), .help = "Characters to take out of a key."},
    {OPTION(kv, remove_char_value, "string"), .help = "Characters to take out of a value."},
    {OPTION(kv, transform_key, "string"), .choices_json = JSON(["lowercase", "uppercase", "capitalize"]), .help = "The case for keys."},
    {OPTION(kv, transform_value, "string"), .choices_json = JSON(["lowercase", "uppercase", "capitalize"]),
     .help = "The case for values."},
    {OPTION(kv, include_keys, "list(template)"), .help = "If given, the only keys to keep."},
    {OPTION(kv, exclude_keys, "list(template)"), .help = "Keys to leave out."},
    {OPTION(kv, prefix, "template"), .help = "Text to put before each key that is kept."},
    {OPTION(kv, default_keys, "map(any)"), .help = "Values for the keys that the text lacks."},
    {OPTION(kv, allow_duplicate_values, "bool"), .default_json = JSON(true), .help = "Whether a key may get the same value again."},
    {OPTION(kv, allow_empty_values, "bool"), .default_json = JSON(false), .help = "Whether to keep pairs without a value."},
    {OPTION(kv, recursive, "bool"), .default_json = JSON(false), .help = "Whether to read pairs within values too."},
    {OPTION(kv, tag_on_failure, "list(string)"), .default_json = JSON(["_kv_filter_error"]),
     .help = "Tags for an event in which a pair cannot be set."},
    {OPTION(kv, tag_on_timeout, "string"), .default_json = JSON("_kv_filter_timeout"),
     .help = "The tag for an event on which the matcher used up its step budget."},
    {OPTION(kv, timeout_millis, "number"), .default_json = JSON(30000),
     .help = "Accepted for Logstash's sake. The matcher's step budget, not a clock, stops a runaway pattern."},
    ECS_OPTION(kv),
    {0},
};

enum {
  // Keeps what recursive builds within the nesting that an event may have.
  MOST_DEPTH = 64,
  // An event has room for so many pairs from the start.
  USUAL_PAIRS = 32
};

static columns read_templates(wp_value templates) {
  columns all = {0};
  for (wp_value text; wp_next(&templates, &text); all.count++) {
    wp_column column = wp_read(wp_template(text, "text"));
    if (all.count == 0) all.first = column;
  }
  return all;
}

static const char *configure(void *state) {
  kv *f = state;
  const char *refusal = configure_pattern_scanner(&f->pattern, &f->syntax);
  if (!refusal) refusal = configure_cleaner(&f->keys, TEXT("key"), f->trim_key, f->remove_char_key, f->transform_key);
  if (!refusal) refusal = configure_cleaner(&f->values, TEXT("value"), f->trim_value, f->remove_char_value, f->transform_value);
  if (refusal) return refusal;
  configure_hand_scanner(&f->hand, &f->syntax);
  seed_hashes();

  f->source_column = wp_read(f->source);
  f->included = read_templates(f->include_keys);
  f->excluded = read_templates(f->exclude_keys);
  if (f->prefix.kind != WP_MISSING) f->prefix_column = wp_read(f->prefix);
  f->is_plain = !f->keys.is_active && !f->values.is_active && f->included.count + f->excluded.count == 0 &&
                f->prefix.kind == WP_MISSING && f->allow_duplicate_values && !f->recursive;

  f->timeout_tag = JOIN(f->tag_on_timeout, TEXT("\0")).data;
  wp_tag_failures(NULL);
  for (wp_value rest = f->tag_on_failure, tag; wp_next(&rest, &tag);) wp_tag_failures(JOIN(tag, TEXT("\0")).data);
  pad();
  return NULL;
}

static bool lists(const kv *f, columns keys, wp_value key) {
  for (uint32_t i = 0; i < keys.count; i++) {
    if (is_same(wp_get(f->event, keys.first + i), key)) return true;
  }
  return false;
}

static buffer scan(kv *f, wp_value text, int depth);
static void gather(kv *f, pairs *into, buffer found, int depth);

static wp_value nested(kv *f, wp_value text, int depth) {
  wp_mark mark = wp_scratch_mark();
  pairs inner = {0};
  gather(f, &inner, scan(f, text, depth), depth);
  if (inner.count == 0) {
    wp_scratch_release(mark);
    return text;
  }
  f->has_object = true;
  return as_object(&inner);
}

// Adds a pair as the options would have it.
__attribute__((noinline)) static void refine(kv *f, pairs *into, wp_value key, wp_value value, int depth) {
  if (f->keys.is_active) key = clean(&f->keys, key);
  if ((f->included.count > 0 && !lists(f, f->included, key)) || lists(f, f->excluded, key)) return;
  if (f->prefix.kind != WP_MISSING) {
    buffer prefixed = {0};
    append_padded(&prefixed, wp_get(f->event, f->prefix_column));
    append_padded(&prefixed, key);
    key = contents(&prefixed, WP_STRING);
  }
  if (f->values.is_active) value = clean(&f->values, value);
  if (!f->allow_duplicate_values && is_repeated(into, key, value)) return;
  if (f->recursive && depth < MOST_DEPTH) value = nested(f, value, depth + 1);
  add_pair(into, key, value);
}

static buffer scan(kv *f, wp_value text, int depth) {
  buffer found = {0};
  if (depth == 0) found = grown(found, USUAL_PAIRS * sizeof(found_pair));
  if (!scan_by_hand(&f->hand, text, &found) && !scan_by_pattern(&f->pattern, text, &found)) f->has_timed_out = true;
  return found;
}

static void gather(kv *f, pairs *into, buffer found, int depth) {
  for (uint32_t at = 0; at < found.size; at += sizeof(found_pair)) {
    const found_pair *p = (const found_pair *)(found.data + at);
    wp_value key = between(p->key, p->key_end), value = between(p->value, p->value_end);
    if (value.size == 0 && !f->allow_empty_values) continue;
    if (f->is_plain) {
      add_pair(into, key, value);
    } else {
      refine(f, into, key, value, depth);
    }
  }
}

static void add_defaults(kv *f, pairs *all) {
  for (wp_value rest = f->default_keys, key, value; wp_next(&rest, &key) && wp_next(&rest, &value);) {
    if (find_pair(all, key)) continue;
    add_pair(all, key, value);
    if (value.kind == WP_OBJECT) f->has_object = true;
  }
}

static void set_each(wp_event event, const pairs *all) {
  for (const pair *p = all->list; p < all->list + all->count; p++) {
    buffer path = {0};
    append_value(&path, (wp_value){WP_BYTES, p->key_size, p->key});
    wp_set(event, contents(&path, WP_PATH), value_of(p));
  }
}

static void assign(const kv *f, const pairs *all) {
  if (f->has_timed_out) {
    wp_tag(f->event, f->timeout_tag);
    wp_unmatched(f->event);
  } else if (all->count == 0) {
    wp_unmatched(f->event);
  } else if (f->target.kind != WP_MISSING) {
    wp_set(f->event, f->target, as_object(all));
  } else if (all->has_reference || f->has_object) {
    // A merge takes each key as one name, and would keep the old members of an object.
    set_each(f->event, all);
  } else {
    wp_merge(f->event, wp_root(), as_object(all));
  }
}

// Most texts have each key once, and need no gathering. It reports whether this was one.
static bool assign_directly(const kv *f, const buffer *found, uint32_t text_size) {
  if (!f->is_plain || f->default_keys.size > 0 || f->has_timed_out) return false;
  wp_value object = as_distinct_object(found, text_size, f->allow_empty_values);
  if (object.kind == WP_MISSING || object.size == 0) return false;
  if (f->target.kind == WP_MISSING) {
    wp_merge(f->event, wp_root(), object);
  } else {
    wp_set(f->event, f->target, object);
  }
  return true;
}

static void read_source(kv *f, wp_value source) {
  buffer found = source.kind == WP_STRING ? scan(f, source, 0) : (buffer){0};
  if (found.size > 0 && assign_directly(f, &found, source.size)) return;
  pairs all = {0};
  reserve_pairs(&all, USUAL_PAIRS);
  gather(f, &all, found, 0);
  for (wp_value item; source.kind == WP_ARRAY && next_value(&source, &item);) {
    if (item.kind == WP_STRING) gather(f, &all, scan(f, item, 0), 0);
  }
  add_defaults(f, &all);
  assign(f, &all);
}

static void filter(void *state, wp_event event) {
  kv *f = state;
  f->event = event;
  f->has_timed_out = false;
  f->has_object = false;
  wp_mark mark = wp_scratch_mark();
  pad();
  read_source(f, wp_get(event, f->source_column));
  wp_scratch_release(mark);
}

static const char *const features[] = {"pattern.compile", "pattern.find", "op.merge", NULL};

const wp_plugin kv_plugin = {
    .name = "kv", .version = "1.0.0", .summary = "Reads key=value pairs.", .threadsafe = true,
    .options = options, .state_size = sizeof(kv), .configure = configure, .filter = filter,
    .features = features, .unsupported_json = FILTER_ADVICE,
};
