// MatchData, and the variables that read the last match.
#include <string.h>

#include "regexp.h"

typedef struct {
  int32_t groups;
  span spans[];
} match_data;

static const mrb_data_type match_type = {"MatchData", mrb_free};

static const match_data *match_of(mrb_state *mrb, mrb_value value) { return mrb_data_get_ptr(mrb, value, &match_type); }

static mrb_value subject_of(mrb_state *mrb, mrb_value match) { return mrb_iv_get(mrb, match, MRB_SYM(string)); }

static mrb_sym last_match_name(mrb_state *mrb) { return mrb_intern_lit(mrb, "$~"); }

mrb_int characters_before(mrb_value text, mrb_int offset) {
  return RSTR_ASCII_P(RSTRING(text)) ? offset : mrb_utf8_strlen(RSTRING_PTR(text), offset);
}

mrb_int byte_offset(mrb_value text, mrb_int position) {
  if (position < 0) position += characters_before(text, RSTRING_LEN(text));
  const char *at = RSTRING_PTR(text), *end = RSTRING_END(text);
  for (; position > 0 && at < end; position--) at += mrb_utf8len(at, end);
  return position == 0 ? at - RSTRING_PTR(text) : -1;
}

mrb_value span_text(mrb_state *mrb, mrb_value text, span part) {
  return part.start < 0 ? mrb_nil_value() : mrb_str_new(mrb, RSTRING_PTR(text) + part.start, part.end - part.start);
}

span named_span(mrb_state *mrb, mrb_value pattern, const span *match, mrb_value name) {
  mrb_value names = group_names(mrb, pattern);
  if (mrb_symbol_p(name)) name = mrb_sym_str(mrb, mrb_symbol(name));
  bool is_known = false;
  for (mrb_int i = mrb_nil_p(names) ? 0 : RARRAY_LEN(names) - 1; i > 0; i--) {
    if (!mrb_str_equal(mrb, RARRAY_PTR(names)[i], name)) continue;
    if (match[i].start >= 0) return match[i];
    is_known = true;
  }
  if (!is_known) mrb_raisef(mrb, E_INDEX_ERROR, "undefined group name reference: %v", name);
  return (span){-1, -1};
}

mrb_value new_match_data(mrb_state *mrb, const matches *found, int32_t index) {
  if (index < 0 || index >= found->count) return mrb_nil_value();
  mrb_value self = mrb_obj_value(mrb_data_object_alloc(mrb, mrb_class_get_id(mrb, MRB_SYM(MatchData)), NULL, NULL));
  size_t size = (size_t)found->groups * sizeof(span);
  match_data *match = mrb_malloc(mrb, sizeof *match + size);
  match->groups = found->groups;
  memcpy(match->spans, match_at(found, index), size);
  mrb_data_init(self, match, &match_type);
  MRB_SET_FROZEN_FLAG(mrb_basic_ptr(found->text));
  mrb_iv_set(mrb, self, MRB_SYM(string), found->text);
  mrb_iv_set(mrb, self, MRB_SYM(pattern), found->pattern);
  return self;
}

mrb_value remember_match(mrb_state *mrb, const matches *found, int32_t index) {
  mrb_value match = new_match_data(mrb, found, index);
  mrb_gv_set(mrb, last_match_name(mrb), match);
  return match;
}

static span group_span(mrb_state *mrb, mrb_value self, mrb_value group) {
  const match_data *match = match_of(mrb, self);
  if (mrb_string_p(group) || mrb_symbol_p(group)) return named_span(mrb, mrb_iv_get(mrb, self, MRB_SYM(pattern)), match->spans, group);
  mrb_int index = mrb_as_int(mrb, group);
  if (index < 0) index += match->groups;
  return index < 0 || index >= match->groups ? (span){-1, -1} : match->spans[index];
}

mrb_value match_group(mrb_state *mrb, mrb_value match, mrb_value group) {
  if (mrb_nil_p(match)) return match;
  span part = group_span(mrb, match, group);
  return span_text(mrb, subject_of(mrb, match), part);
}

static mrb_value groups_from(mrb_state *mrb, mrb_value self, int32_t first) {
  const match_data *match = match_of(mrb, self);
  mrb_value groups = mrb_ary_new_capa(mrb, match->groups), text = subject_of(mrb, self);
  for (int32_t i = first; i < match->groups; i++) mrb_ary_push(mrb, groups, span_text(mrb, text, match->spans[i]));
  return groups;
}

static mrb_value match_to_a(mrb_state *mrb, mrb_value self) { return groups_from(mrb, self, 0); }
static mrb_value match_captures(mrb_state *mrb, mrb_value self) { return groups_from(mrb, self, 1); }
static mrb_value match_to_s(mrb_state *mrb, mrb_value self) { return match_group(mrb, self, mrb_fixnum_value(0)); }
static mrb_value match_pattern(mrb_state *mrb, mrb_value self) { return mrb_iv_get(mrb, self, MRB_SYM(pattern)); }

static mrb_value match_index(mrb_state *mrb, mrb_value self) {
  mrb_value arguments[2];
  mrb_int count = mrb_get_args(mrb, "o|o", &arguments[0], &arguments[1]);
  if (count == 1 && !mrb_range_p(arguments[0])) return match_group(mrb, self, arguments[0]);
  return mrb_funcall_argv(mrb, match_to_a(mrb, self), MRB_OPSYM(aref), count, arguments);
}

static mrb_value match_before(mrb_state *mrb, mrb_value self) {
  span part = {0, match_of(mrb, self)->spans->start};
  return span_text(mrb, subject_of(mrb, self), part);
}

static mrb_value match_after(mrb_state *mrb, mrb_value self) {
  int32_t start = match_of(mrb, self)->spans->end;
  mrb_value text = subject_of(mrb, self);
  return span_text(mrb, text, (span){start, (int32_t)RSTRING_LEN(text)});
}

static mrb_value match_byte_offsets(mrb_state *mrb, mrb_value self) {
  span part = group_span(mrb, self, mrb_get_arg1(mrb));
  if (part.start < 0) return mrb_assoc_new(mrb, mrb_nil_value(), mrb_nil_value());
  return mrb_assoc_new(mrb, mrb_int_value(mrb, part.start), mrb_int_value(mrb, part.end));
}

static mrb_value last_match(mrb_state *mrb, mrb_value class) {
  (void)class;
  mrb_value group, match = mrb_gv_get(mrb, last_match_name(mrb));
  return mrb_get_args(mrb, "|o", &group) ? match_group(mrb, match, group) : match;
}

// The compiler turns $1, $&, $`, $' and $+ into calls of this, with the number or the sign.
static mrb_value match_variable(mrb_state *mrb, mrb_value class) {
  (void)class;
  mrb_value name = mrb_get_arg1(mrb), match = mrb_gv_get(mrb, last_match_name(mrb));
  if (mrb_nil_p(match) || !mrb_string_p(name)) return match_group(mrb, match, name);
  char sign = *mrb_string_cstr(mrb, name);
  if (sign == '`') return match_before(mrb, match);
  if (sign == '\'') return match_after(mrb, match);
  if (sign == '&') return match_to_s(mrb, match);
  const match_data *data = match_of(mrb, match);
  int32_t last = data->groups - 1;
  while (last > 0 && data->spans[last].start < 0) last--;
  return last ? span_text(mrb, subject_of(mrb, match), data->spans[last]) : mrb_nil_value();
}

void define_match_data(mrb_state *mrb) {
  struct RClass *class = mrb_define_class(mrb, "MatchData", mrb->object_class), *regexp = mrb_class_get(mrb, "Regexp");
  MRB_SET_INSTANCE_TT(class, MRB_TT_CDATA);
  mrb_undef_class_method(mrb, class, "new");
  mrb_define_method(mrb, class, "[]", match_index, MRB_ARGS_ARG(1, 1));
  mrb_define_method(mrb, class, "to_a", match_to_a, MRB_ARGS_NONE());
  mrb_define_method(mrb, class, "to_s", match_to_s, MRB_ARGS_NONE());
  mrb_define_method(mrb, class, "captures", match_captures, MRB_ARGS_NONE());
  mrb_define_method(mrb, class, "pre_match", match_before, MRB_ARGS_NONE());
  mrb_define_method(mrb, class, "post_match", match_after, MRB_ARGS_NONE());
  mrb_define_method(mrb, class, "byteoffset", match_byte_offsets, MRB_ARGS_REQ(1));
  mrb_define_method(mrb, class, "string", subject_of, MRB_ARGS_NONE());
  mrb_define_method(mrb, class, "__pattern", match_pattern, MRB_ARGS_NONE());
  mrb_define_class_method(mrb, regexp, "last_match", last_match, MRB_ARGS_OPT(1));
  mrb_define_class_method(mrb, regexp, "__ref", match_variable, MRB_ARGS_REQ(1));
}
