// Names that give away a secret, and the values after them. A pattern cannot read those, since brackets and escapes nest.
#include "redact_finds.h"

// The ends of such names. A space stands for a hyphen, an underscore or nothing. Each needs a clue in redact_detect.c.
static const wp_value labels[] = {
    TEXT("token"), TEXT("secret"), TEXT("password"), TEXT("passwd"), TEXT("pwd"), TEXT("pass phrase"), TEXT("password confirmation"),
    TEXT("api key"), TEXT("access key"), TEXT("secret key"), TEXT("private key"), TEXT("secret key base"),
};

wp_value label_pattern(void) {
  wp_value names = TEXT("");
  for (size_t i = 0; i < COUNT(labels); i++) {
    if (i > 0) names = JOIN(names, TEXT("|"));
    for (const char *at = labels[i].data; *at; at++) names = JOIN(names, *at == ' ' ? TEXT("[_-]?") : wp_text(at, 1));
  }
  // A value starts after the b of b'x' and the Some of Some("x").
  return JOIN(TEXT("(?i:"), names, TEXT(")" SEPARATOR_PATTERN "(?:[bruBRU]{1,2}(?=\\\\*+[\"'])|\\w++(?=\\(b?\\\\*+[\"']))?"));
}

INLINE bool ends_with(wp_value name, wp_value label) {
  const char *end = end_of(name);
  for (const char *wanted = end_of(label); wanted > label.data; wanted--) {
    if (end == name.data) return false;
    if (wanted[-1] != ' ') {
      if ((*--end | 0x20) != wanted[-1]) return false;
    } else if (end[-1] == '_' || end[-1] == '-') {
      end--;
    }
  }
  return true;
}

bool is_label(wp_value name) {
  if (name.size == 0) return false;
  char last = (char)(end_of(name)[-1] | 0x20);
#pragma clang loop unroll(full)
  for (size_t i = 0; i < COUNT(labels); i++) {
    if (last == end_of(labels[i])[-1] && ends_with(name, labels[i])) return true;
  }
  return ends_with(name, TEXT("authorization"));
}

#define BLANKS " \t\r\n\f\v"
#define OPENERS "[{("
#define CLOSERS "]})"
#define QUOTES "\"'"

// The functions below take the place where something starts, and return where it ends.

INLINE bool is(const subject *s, const char *at, const char *any_of) { return at < s->end && *at && strchr(any_of, *at); }

INLINE const char *skip(const subject *s, const char *at, const char *any_of) {
  while (is(s, at, any_of)) at++;
  return at;
}

// It also holds at the backslashes before a quote.
INLINE bool is_quote(const subject *s, const char *at) { return is(s, skip(s, at, "\\"), QUOTES); }

INLINE bool is_prefixed_quote(const subject *s, const char *at) { return is(s, at, "bu") && is_quote(s, at + 1); }

// It also gives the text between the quotes. A string that is not closed runs to the end.
static const char *quoted(const subject *s, const char *at, wp_value *inside) {
  const char *start = skip(s, at, "\\") + 1;
  // Each string that this one lies in has doubled its backslashes, and put one more before its quotes.
  uint32_t escapes = start - 1 - at, run = 0;
  char quote = start[-1];
  for (at = start; at < s->end; at++) {
    if (*at == '\\') {
      run++;
      continue;
    }
    if (*at == quote && run % (2 * escapes + 2) == escapes) {
      bool is_doubled = escapes == 0 && at + 1 < s->end && at[1] == quote; // as in SQL and YAML
      if (!is_doubled) {
        *inside = between(start, at - escapes);
        return at + 1;
      }
      at++;
    }
    run = 0;
  }
  *inside = between(start, s->end);
  return s->end;
}

// It ends at one of stops, or at a quote that is not in the middle of a word.
INLINE const char *bare(const subject *s, const char *at, const char *stops) {
  while (at < s->end && !is(s, at, stops)) {
    const char *next = skip(s, at, "\\");
    if (is(s, next, QUOTES) && (next + 1 == s->end || is(s, next + 1, BLANKS CLOSERS QUOTES ",;:&\\/>"))) break;
    at = next > at ? next : at + 1;
  }
  return at;
}

// It adds all that is in brackets, but for the quoted names of members.
static const char *container(subject *s, const char *at) {
  for (int depth = 0; at < s->end;) {
    if (is(s, at, OPENERS)) {
      depth++;
      at++;
    } else if (is(s, at, CLOSERS)) {
      depth--;
      at++;
      if (depth == 0) break;
    } else if (is(s, at, BLANKS ",:=>") || is_prefixed_quote(s, at)) {
      at++;
    } else if (is_quote(s, at)) {
      wp_value inside;
      at = quoted(s, at, &inside);
      const char *next = skip(s, at, BLANKS);
      if (!is(s, next, ":") && !starts_with(next, s->end, TEXT("=>"))) add_find(s, inside.data, end_of(inside));
    } else {
      const char *start = at;
      at = bare(s, at, BLANKS OPENERS CLOSERS QUOTES ",");
      add_find(s, start, at);
    }
  }
  return at;
}

const char *read_labelled(subject *s, const char *at) {
  if (is_quote(s, at)) {
    wp_value inside;
    const char *after = quoted(s, at, &inside);
    add_find(s, inside.data, end_of(inside));
    return after;
  }
  const char *end = at;
  if (is(s, at, OPENERS)) {
    // Without a quote at its start this may be a password that starts with a bracket.
    const char *first = skip(s, at, OPENERS BLANKS);
    if (is_quote(s, first) || is_prefixed_quote(s, first)) return container(s, at);
    subject discarded = *s;
    end = container(&discarded, at);
  }
  end = bare(s, end, BLANKS "&,;");
  add_find(s, at, end);
  return end;
}
