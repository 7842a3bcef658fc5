// The pattern whose matches are a text's pairs.
#include "kv_scanner.h"

// Expressions for what a key or value may hold.
typedef struct {
  // One character other than a backslash, and a backslash that escapes nothing.
  wp_value ordinary, backslash;
  // Looks at the place where an escape starts.
  wp_value may_escape;
} alphabet;

// The characters that are not in a class.
static alphabet outside(wp_value class) {
  return (alphabet){JOIN(TEXT("[[^"), class, TEXT("]&&[^\\\\]]")), JOIN(TEXT("[[^"), class, TEXT("]&&[\\\\]]")), TEXT("")};
}

// The characters at which an expression does not match.
static alphabet until(wp_value expression) {
  wp_value guard = JOIN(TEXT("(?!"), expression, TEXT(")"));
  return (alphabet){JOIN(TEXT("(?:"), guard, TEXT("[^\\\\\\n])")), JOIN(TEXT("(?:"), guard, TEXT("\\\\)")), guard};
}

// A group for one or more characters, before end. In Logstash any backslash may escape or stand alone, and
// trying each both ways takes exponential time. Only two other readings can matter, so only they are tried: the
// last backslash stands alone, or the second of two escapes what is not the end.
static wp_value run_of(alphabet a, wp_value end) {
  wp_value escape = JOIN(TEXT("(?>"), a.may_escape, TEXT("\\\\(?:\\\\(?!"), end, TEXT(")[^\\\\\\n]|.)|"), a.backslash, TEXT(")"));
  wp_value rest = JOIN(a.ordinary, TEXT("*+"));
  return JOIN(TEXT("(?:(?:"), a.ordinary, TEXT("|"), escape, TEXT(")"), rest, TEXT("(?:(?=\\\\)"), escape, rest, TEXT(")*"),
              a.backslash, TEXT("?|"), a.backslash, TEXT(")"));
}

static const char *splitter(wp_value *expression, wp_value option, wp_value characters, wp_value pattern) {
  *expression = JOIN(TEXT("["), characters, TEXT("]"));
  if (pattern.kind != WP_MISSING) {
    option = JOIN(option, TEXT("_pattern"));
    characters = pattern;
    *expression = JOIN(TEXT("(?:"), pattern, TEXT(")"));
  }
  if (characters.size == 0) return REFUSAL(option, TEXT(" must not be empty"));
  if (CALL("pattern.compile", *expression, wp_bool(true)).kind == WP_MISSING) return REFUSAL(option, TEXT(": "), wp_string(wp_error()));
  return NULL;
}

static wp_value enclosures(bool include_brackets, wp_value pair_end) {
  wp_value all = TEXT("");
  for (const char *ends = include_brackets ? "\"\"''()[]<>" : "\"\"''"; *ends; ends += 2) {
    wp_value opening = JOIN(TEXT("\\"), wp_text(ends, 1)), closing = JOIN(TEXT("\\"), wp_text(ends + 1, 1));
    all = JOIN(all, all.size ? TEXT("|") : TEXT(""), opening, run_of(outside(closing), JOIN(closing, pair_end)), TEXT("?"), closing);
  }
  return all;
}

const char *configure_pattern_scanner(pattern_scanner *s, const kv_syntax *syntax) {
  wp_value field_split, value_split;
  const char *refusal = splitter(&field_split, TEXT("field_split"), syntax->field_split, syntax->field_split_pattern);
  if (refusal) return refusal;
  refusal = splitter(&value_split, TEXT("value_split"), syntax->value_split, syntax->value_split_pattern);
  if (refusal) return refusal;
  if (wp_equals(syntax->whitespace, "lenient")) value_split = JOIN(TEXT(" *"), value_split, TEXT(" *"));

  bool has_field_pattern = syntax->field_split_pattern.kind != WP_MISSING;
  bool has_pattern = has_field_pattern || syntax->value_split_pattern.kind != WP_MISSING;
  alphabet in_key = has_pattern ? until(JOIN(value_split, TEXT("|"), field_split)) : outside(JOIN(syntax->value_split, syntax->field_split));
  alphabet in_bare = has_field_pattern ? until(field_split) : outside(syntax->field_split);
  wp_value key = run_of(in_key, value_split), pair_end = JOIN(TEXT("(?:"), field_split, TEXT("|$)"));
  // The second branch passes over a word that is no key, or each of its letters would be tried as the start of one.
  s->pattern = compile_pattern(JOIN(TEXT("(?<kv_key>"), key, TEXT(")"), value_split,
                                    TEXT("(?:(?<kv_enclosed>"), enclosures(syntax->include_brackets, pair_end),
                                    TEXT(")|(?<kv_bare>"), run_of(in_bare, pair_end), TEXT("))?"), pair_end, TEXT("|"), key));
  if (s->pattern.handle.kind == WP_MISSING) return REFUSAL(TEXT("field_split and value_split do not go together: "), wp_string(wp_error()));
  s->key = group_named(&s->pattern, "kv_key", 0);
  s->enclosed = group_named(&s->pattern, "kv_enclosed", 0);
  s->bare = group_named(&s->pattern, "kv_bare", 0);
  return NULL;
}

bool scan_by_pattern(const pattern_scanner *s, wp_value text, buffer *found) {
  matches all = find_matches(s->pattern.handle, wp_array(&text, 1));
  for (const span *match = all.spans, *end = matches_end(&all, 0); match < end; match += s->pattern.group_count) {
    span key = match[s->key], enclosed = match[s->enclosed], value = match[s->bare];
    if (key.start < 0) continue;
    if (value.start < 0) value = enclosed.start < 0 ? (span){0, 0} : (span){enclosed.start + 1, enclosed.end - 1};
    *(found_pair *)extend(found, sizeof(found_pair)) =
        (found_pair){text.data + key.start, text.data + key.end, text.data + value.start, text.data + value.end};
  }
  return all.statuses[0] != WP_OUT_OF_STEPS;
}
