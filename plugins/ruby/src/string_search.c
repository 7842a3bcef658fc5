// The String methods that take a pattern. Those that mruby has for plain text keep its code for that.
#include <string.h>

#include "regexp.h"

static mrb_func_t plain_slice, plain_split, plain_index, plain_rindex, plain_assign, plain_start_with;

static bool is_given_regexp(mrb_state *mrb) { return mrb_get_argc(mrb) > 0 && is_regexp(mrb_get_argv(mrb)[0]); }

static void append_span(mrb_state *mrb, mrb_value result, mrb_value text, span part) {
  if (part.start >= 0) mrb_str_cat(mrb, result, RSTRING_PTR(text) + part.start, (size_t)(part.end - part.start));
}

// Appends a replacement, with what its backslashes refer to.
static void append_expanded(mrb_state *mrb, mrb_value result, mrb_value replacement, const matches *found, const span *match) {
  const char *at = RSTRING_PTR(replacement), *end = RSTRING_END(replacement);
  for (const char *slash; (slash = memchr(at, '\\', (size_t)(end - at))) && slash + 1 < end;) {
    mrb_str_cat(mrb, result, at, (size_t)(slash - at));
    char sign = slash[1];
    at = slash + 2;
    const char *name_end = sign == 'k' && at < end && *at == '<' ? memchr(at, '>', (size_t)(end - at)) : NULL;
    span part = {-1, -1};
    if (name_end) {
      part = named_span(mrb, found->pattern, match, mrb_str_new(mrb, at + 1, name_end - at - 1));
      at = name_end + 1;
    } else if (sign == '0' || sign == '&') {
      part = *match;
    } else if (ISDIGIT(sign)) {
      if (sign - '0' < found->groups && mrb_nil_p(group_names(mrb, found->pattern))) part = match[sign - '0'];
    } else if (sign == '`') {
      part = (span){0, match->start};
    } else if (sign == '\'') {
      part = (span){match->end, (int32_t)RSTRING_LEN(found->text)};
    } else {
      mrb_str_cat(mrb, result, slash, sign == '\\' ? 1 : 2);
    }
    append_span(mrb, result, found->text, part);
  }
  mrb_str_cat(mrb, result, at, (size_t)(end - at));
}

// Does the work of sub and gsub, and returns nil if nothing matches.
static mrb_value substitute(mrb_state *mrb, mrb_value self, mrb_int most) {
  mrb_value pattern, replacement, block;
  bool has_replacement = mrb_get_args(mrb, "o|o&", &pattern, &replacement, &block) == 2;
  if (!has_replacement && mrb_nil_p(block)) mrb_argnum_error(mrb, 1, 2, 2);
  if (has_replacement && !mrb_hash_p(replacement)) mrb_ensure_string_type(mrb, replacement);
  matches found = find_matches(mrb, pattern, self, 0, most);
  mrb_value result = found.count ? mrb_str_new_capa(mrb, (size_t)RSTRING_LEN(self)) : mrb_nil_value();
  int32_t copied = 0;
  int arena = mrb_gc_arena_save(mrb);
  for (int32_t i = 0; i < found.count; i++) {
    const span *match = match_at(&found, i);
    append_span(mrb, result, found.text, (span){copied, match->start});
    copied = match->end;
    if (has_replacement && mrb_string_p(replacement)) {
      append_expanded(mrb, result, replacement, &found, match);
    } else {
      remember_match(mrb, &found, i);
      mrb_value matched = span_text(mrb, found.text, *match);
      mrb_value given = has_replacement ? mrb_hash_get(mrb, replacement, matched) : mrb_yield(mrb, block, matched);
      mrb_str_cat_str(mrb, result, mrb_obj_as_string(mrb, given));
    }
    mrb_gc_arena_restore(mrb, arena);
  }
  if (found.count) append_span(mrb, result, found.text, (span){copied, (int32_t)RSTRING_LEN(found.text)});
  remember_match(mrb, &found, found.count - 1);
  return result;
}

static mrb_value substituted_copy(mrb_state *mrb, mrb_value self, mrb_int most) {
  mrb_value result = substitute(mrb, self, most);
  return mrb_nil_p(result) ? mrb_str_dup(mrb, self) : result;
}

static mrb_value substitute_in_place(mrb_state *mrb, mrb_value self, mrb_int most) {
  mrb_check_frozen(mrb, mrb_basic_ptr(self));
  mrb_value result = substitute(mrb, self, most);
  if (mrb_nil_p(result)) return result;
  mrb_str_resize(mrb, self, 0);
  return mrb_str_cat_str(mrb, self, result);
}

static mrb_value string_sub(mrb_state *mrb, mrb_value self) { return substituted_copy(mrb, self, 1); }
static mrb_value string_sub_in_place(mrb_state *mrb, mrb_value self) { return substitute_in_place(mrb, self, 1); }
static mrb_value string_gsub_in_place(mrb_state *mrb, mrb_value self) { return substitute_in_place(mrb, self, ALL_MATCHES); }

static mrb_value string_gsub(mrb_state *mrb, mrb_value self) {
  mrb_value pattern, replacement, block;
  if (mrb_get_args(mrb, "o|o&", &pattern, &replacement, &block) == 2 || !mrb_nil_p(block)) return substituted_copy(mrb, self, ALL_MATCHES);
  return mrb_funcall_id(mrb, self, MRB_SYM(to_enum), 2, mrb_symbol_value(MRB_SYM(gsub)), pattern);
}

static mrb_value string_scan(mrb_state *mrb, mrb_value self) {
  mrb_value pattern, block;
  mrb_get_args(mrb, "o&", &pattern, &block);
  matches found = find_matches(mrb, pattern, self, 0, ALL_MATCHES);
  mrb_value result = mrb_nil_p(block) ? mrb_ary_new_capa(mrb, found.count) : self;
  int arena = mrb_gc_arena_save(mrb);
  for (int32_t i = 0; i < found.count; i++) {
    const span *match = match_at(&found, i);
    mrb_value item = found.groups == 1 ? span_text(mrb, found.text, *match) : mrb_ary_new_capa(mrb, found.groups - 1);
    for (int32_t group = 1; group < found.groups; group++) mrb_ary_push(mrb, item, span_text(mrb, found.text, match[group]));
    if (mrb_nil_p(block)) {
      mrb_ary_push(mrb, result, item);
    } else {
      remember_match(mrb, &found, i);
      mrb_yield(mrb, block, item);
    }
    mrb_gc_arena_restore(mrb, arena);
  }
  remember_match(mrb, &found, found.count - 1);
  return result;
}

static mrb_value string_split(mrb_state *mrb, mrb_value self) {
  if (!is_given_regexp(mrb)) return plain_split(mrb, self);
  mrb_value pattern, fields = mrb_ary_new(mrb);
  mrb_int limit = 0;
  mrb_get_args(mrb, "o|i", &pattern, &limit);
  if (RSTRING_LEN(self) == 0) return fields;
  matches found = find_matches(mrb, pattern, self, 0, ALL_MATCHES);
  int32_t start = 0;
  int arena = mrb_gc_arena_save(mrb);
  for (int32_t i = 0, count = 1; i < found.count && count != limit; i++) {
    const span *match = match_at(&found, i);
    if (match->end == start) continue; // an empty match cannot end an empty field
    mrb_ary_push(mrb, fields, span_text(mrb, self, (span){start, match->start}));
    for (int32_t group = 1; group < found.groups; group++) {
      if (match[group].start >= 0) mrb_ary_push(mrb, fields, span_text(mrb, self, match[group]));
    }
    start = match->end;
    count++;
    mrb_gc_arena_restore(mrb, arena);
  }
  mrb_ary_push(mrb, fields, span_text(mrb, self, (span){start, (int32_t)RSTRING_LEN(self)}));
  while (limit == 0 && RARRAY_LEN(fields) > 0 && RSTRING_LEN(mrb_ary_entry(fields, -1)) == 0) mrb_ary_pop(mrb, fields);
  return fields;
}

static mrb_value string_slice(mrb_state *mrb, mrb_value self) {
  if (!is_given_regexp(mrb)) return plain_slice(mrb, self);
  mrb_value pattern, group = mrb_fixnum_value(0);
  mrb_get_args(mrb, "o|o", &pattern, &group);
  matches found = find_matches(mrb, pattern, self, 0, 1);
  return match_group(mrb, remember_match(mrb, &found, 0), group);
}

// The rarer forms are in lib/regexp.rb.
static mrb_value call_in_ruby(mrb_state *mrb, mrb_value self, mrb_sym name) {
  const mrb_value *arguments;
  mrb_int count;
  mrb_get_args(mrb, "*", &arguments, &count);
  return mrb_funcall_argv(mrb, self, name, count, arguments);
}

static mrb_value string_index(mrb_state *mrb, mrb_value self) {
  return is_given_regexp(mrb) ? call_in_ruby(mrb, self, MRB_SYM(__index_match)) : plain_index(mrb, self);
}

static mrb_value string_rindex(mrb_state *mrb, mrb_value self) {
  return is_given_regexp(mrb) ? call_in_ruby(mrb, self, MRB_SYM(__rindex_match)) : plain_rindex(mrb, self);
}

static mrb_value string_assign(mrb_state *mrb, mrb_value self) {
  return is_given_regexp(mrb) ? call_in_ruby(mrb, self, MRB_SYM(__assign_match)) : plain_assign(mrb, self);
}

static mrb_value string_start_with(mrb_state *mrb, mrb_value self) {
  for (mrb_int i = 0; i < mrb_get_argc(mrb); i++) {
    if (is_regexp(mrb_get_argv(mrb)[i])) return call_in_ruby(mrb, self, MRB_SYM(__start_with_match));
  }
  return plain_start_with(mrb, self);
}

void define_string_search(mrb_state *mrb) {
  struct RClass *string = mrb->string_class;
  plain_slice = override(mrb, string, "[]", string_slice);
  plain_split = override(mrb, string, "split", string_split);
  plain_index = override(mrb, string, "index", string_index);
  plain_rindex = override(mrb, string, "rindex", string_rindex);
  plain_assign = override(mrb, string, "[]=", string_assign);
  plain_start_with = override(mrb, string, "start_with?", string_start_with);
  mrb_define_method(mrb, string, "slice", string_slice, MRB_ARGS_ARG(1, 1));
  mrb_define_method(mrb, string, "sub", string_sub, MRB_ARGS_ARG(1, 1));
  mrb_define_method(mrb, string, "sub!", string_sub_in_place, MRB_ARGS_ARG(1, 1));
  mrb_define_method(mrb, string, "gsub", string_gsub, MRB_ARGS_ARG(1, 1));
  mrb_define_method(mrb, string, "gsub!", string_gsub_in_place, MRB_ARGS_ARG(1, 1));
  mrb_define_method(mrb, string, "scan", string_scan, MRB_ARGS_REQ(1));
}
