// Searching, for Regexp, MatchData and String.
#ifndef REGEXP_H
#define REGEXP_H

#include "library.h"

// Byte offsets. Both are -1 for a group that took no part.
typedef struct {
  int32_t start, end;
} span;

// Each match has a span for each group, from the whole match on. The garbage collector owns the spans.
typedef struct {
  mrb_value pattern, text;
  int32_t groups, count;
  const span *spans;
} matches;

enum { ALL_MATCHES = 0 };

bool is_regexp(mrb_value value);
// The pattern is a Regexp or a String. The search starts at the byte offset from.
matches find_matches(mrb_state *mrb, mrb_value pattern, mrb_value text, mrb_int from, mrb_int most);
// Returns an Array with a name for each group, or nil if the pattern names none.
mrb_value group_names(mrb_state *mrb, mrb_value pattern);

static inline const span *match_at(const matches *found, int32_t index) { return found->spans + (ptrdiff_t)index * found->groups; }
mrb_value span_text(mrb_state *mrb, mrb_value text, span part);
// Of the groups that share a name, it gives the last that took part. An unknown name raises IndexError.
span named_span(mrb_state *mrb, mrb_value pattern, const span *match, mrb_value name);

// These return a MatchData, or nil if there is no such match. The second also assigns it to $~.
mrb_value new_match_data(mrb_state *mrb, const matches *found, int32_t index);
mrb_value remember_match(mrb_state *mrb, const matches *found, int32_t index);
// Takes a group's number or name. The match may be nil.
mrb_value match_group(mrb_state *mrb, mrb_value match, mrb_value group);

mrb_int characters_before(mrb_value text, mrb_int offset);
// A negative position counts from the end. The result is -1 outside the text.
mrb_int byte_offset(mrb_value text, mrb_int position);

#endif
