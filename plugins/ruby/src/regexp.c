// Regexp, on the host's patterns. They are sent as text, which the host caches, because a handle is never freed.
#include "regexp.h"

#include <string.h>

#include "values.h"

enum { IGNORECASE = 1, EXTENDED = 2, MULTILINE = 4, OPTION_SETS = 8, MOST_CACHED = 512 };

// In Ruby a plain group captures only if no group has a name. The host reports them all.
typedef struct {
  int32_t options, groups, host_groups;
  bool is_kept[];
} regexp;

static const mrb_data_type regexp_type = {"Regexp", mrb_free};

bool is_regexp(mrb_value value) { return mrb_data_p(value) && DATA_TYPE(value) == &regexp_type; }

static const regexp *regexp_of(mrb_state *mrb, mrb_value value) { return mrb_data_get_ptr(mrb, value, &regexp_type); }

static wp_value text_of(mrb_value text) { return wp_text(RSTRING_PTR(text), (size_t)RSTRING_LEN(text)); }

mrb_value group_names(mrb_state *mrb, mrb_value pattern) {
  return is_regexp(pattern) ? mrb_iv_get(mrb, pattern, MRB_SYM(names)) : mrb_nil_value();
}

// The host would replace bad bytes with longer ones, and so move the offsets.
static mrb_value searchable(mrb_state *mrb, mrb_value text) {
  if (is_utf8(text)) return text;
  mrb_value copy = mrb_str_new(mrb, RSTRING_PTR(text), RSTRING_LEN(text));
  char *end = RSTRING_END(copy);
  for (char *at = RSTRING_PTR(copy); at < end;) {
    uint32_t character;
    int size = decode_character(at, end, &character);
    if (size == 0) *at = '\x1a';
    at += size ? size : 1;
  }
  return copy;
}

static mrb_value find_regexp(mrb_state *mrb, mrb_value pattern, mrb_value text, mrb_int from, mrb_int most) {
  const regexp *compiled = regexp_of(mrb, pattern);
  wp_value subject = text_of(searchable(mrb, text));
  wp_mark mark = wp_scratch_mark();
  wp_value request[] = {
    {WP_MISSING, 0, ""}, wp_array(&subject, 1), text_of(mrb_iv_get(mrb, pattern, MRB_SYM(expression))), wp_int(most), wp_int(from),
  };
  wp_value reply = call_host(mrb, "pattern.find", request, sizeof request / sizeof *request), statuses, ends, words;
  wp_next(&reply, &statuses);
  wp_next(&reply, &ends);
  wp_next(&reply, &words);
  bool gave_up = statuses.data[0] == WP_OUT_OF_STEPS;
  mrb_value spans = mrb_str_new_capa(mrb, words.size);
  for (size_t i = 0; i < words.size / sizeof(span); i++) {
    if (compiled->is_kept[i % (size_t)compiled->host_groups]) mrb_str_cat(mrb, spans, words.data + i * sizeof(span), sizeof(span));
  }
  wp_scratch_release(mark);
  if (gave_up) mrb_raisef(mrb, E_REGEXP_ERROR, "%!v ran out of steps: anchor it, or make it backtrack less", pattern);
  return spans;
}

static mrb_value find_string(mrb_state *mrb, mrb_value wanted, mrb_value text, mrb_int from, mrb_int most) {
  mrb_value spans = mrb_str_new(mrb, NULL, 0);
  mrb_int size = RSTRING_LEN(wanted);
  for (mrb_int count = 0; from <= RSTRING_LEN(text) && (most == ALL_MATCHES || count < most); count++) {
    mrb_int start = mrb_str_index(mrb, text, RSTRING_PTR(wanted), size, from);
    if (start < 0) break;
    span match = {(int32_t)start, (int32_t)(start + size)};
    mrb_str_cat(mrb, spans, (const char *)&match, sizeof match);
    from = match.end;
    if (size == 0) from += from < RSTRING_LEN(text) ? mrb_utf8len(RSTRING_PTR(text) + from, RSTRING_END(text)) : 1;
  }
  return spans;
}

matches find_matches(mrb_state *mrb, mrb_value pattern, mrb_value text, mrb_int from, mrb_int most) {
  bool is_plain = mrb_string_p(pattern);
  if (!is_plain && !is_regexp(pattern)) mrb_raisef(mrb, E_TYPE_ERROR, "wrong argument type %Y (expected Regexp)", pattern);
  mrb_value spans = is_plain ? find_string(mrb, pattern, text, from, most) : find_regexp(mrb, pattern, text, from, most);
  int32_t groups = is_plain ? 1 : regexp_of(mrb, pattern)->groups;
  int32_t count = (int32_t)((size_t)RSTRING_LEN(spans) / sizeof(span)) / groups;
  // A copy shares the bytes, and keeps the offsets right if the caller changes the text.
  return (matches){pattern, count ? mrb_str_dup(mrb, text) : text, groups, count, (const span *)RSTRING_PTR(spans)};
}

static int32_t options_of(mrb_value flags) {
  if (mrb_integer_p(flags)) return (int32_t)(mrb_integer(flags) & (OPTION_SETS - 1));
  if (!mrb_string_p(flags)) return mrb_test(flags) ? IGNORECASE : 0;
  const char *letters = RSTRING_PTR(flags);
  size_t size = (size_t)RSTRING_LEN(flags);
  return (memchr(letters, 'i', size) ? IGNORECASE : 0) | (memchr(letters, 'x', size) ? EXTENDED : 0) | (memchr(letters, 'm', size) ? MULTILINE : 0);
}

// Returns the name of each of the host's groups.
static mrb_value compile(mrb_state *mrb, mrb_value expression, mrb_value source) {
  wp_mark mark = wp_scratch_mark();
  wp_value request[] = {text_of(expression), wp_bool(true)};
  wp_value reply = wp_call("pattern.compile", request, 2), handle, name, conversion;
  if (reply.kind == WP_MISSING) mrb_raisef(mrb, E_REGEXP_ERROR, "%s: /%v/", wp_error(), source);
  mrb_value names = mrb_ary_new(mrb);
  wp_next(&reply, &handle);
  while (wp_next(&reply, &name) && wp_next(&reply, &conversion)) mrb_ary_push(mrb, names, mrb_str_new(mrb, name.data, name.size));
  wp_scratch_release(mark);
  return names;
}

static void set_up(mrb_state *mrb, mrb_value self, mrb_value source, int32_t options) {
  static const char *const prefixes[OPTION_SETS] = {"", "(?i)", "(?x)", "(?ix)", "(?m)", "(?mi)", "(?mx)", "(?mix)"};
  if (DATA_PTR(self)) mrb_raise(mrb, E_TYPE_ERROR, "already initialized regexp");
  mrb_value expression = mrb_str_cat_str(mrb, mrb_str_new_cstr(mrb, prefixes[options]), source);
  mrb_value host_names = compile(mrb, expression, source);
  int32_t count = (int32_t)RARRAY_LEN(host_names);
  bool has_names = false;
  for (int32_t i = 0; i < count; i++) has_names |= RSTRING_LEN(RARRAY_PTR(host_names)[i]) > 0;

  mrb_value names = mrb_ary_new_capa(mrb, count);
  regexp *compiled = mrb_malloc(mrb, sizeof *compiled + (size_t)count);
  for (int32_t i = 0; i < count; i++) {
    mrb_value name = RARRAY_PTR(host_names)[i];
    compiled->is_kept[i] = i == 0 || !has_names || RSTRING_LEN(name) > 0;
    if (compiled->is_kept[i]) mrb_ary_push(mrb, names, name);
  }
  compiled->options = options;
  compiled->groups = (int32_t)RARRAY_LEN(names);
  compiled->host_groups = count;
  mrb_iv_set(mrb, self, MRB_SYM(source), mrb_str_dup(mrb, source));
  mrb_iv_set(mrb, self, MRB_SYM(expression), expression);
  if (has_names) mrb_iv_set(mrb, self, MRB_SYM(names), names);
  mrb_data_init(self, compiled, &regexp_type);
}

static mrb_value regexp_initialize(mrb_state *mrb, mrb_value self) {
  mrb_value source, flags = mrb_nil_value(), encoding;
  mrb_get_args(mrb, "o|oo", &source, &flags, &encoding);
  if (is_regexp(source)) {
    set_up(mrb, self, mrb_iv_get(mrb, source, MRB_SYM(source)), regexp_of(mrb, source)->options);
  } else {
    set_up(mrb, self, mrb_ensure_string_type(mrb, source), options_of(flags));
  }
  return self;
}

// A literal calls this each time it is evaluated. There is a cache for each set of options, emptied when it is full.
static mrb_value regexp_compile(mrb_state *mrb, mrb_value class) {
  mrb_value source, flags = mrb_nil_value(), encoding;
  mrb_get_args(mrb, "o|oo", &source, &flags, &encoding);
  if (is_regexp(source)) return source;
  mrb_ensure_string_type(mrb, source);
  int32_t options = options_of(flags);
  mrb_value caches = mrb_iv_get(mrb, class, MRB_SYM(caches));
  if (mrb_nil_p(caches)) {
    caches = mrb_ary_new(mrb);
    mrb_iv_set(mrb, class, MRB_SYM(caches), caches);
  }
  mrb_value cache = mrb_ary_entry(caches, options);
  if (mrb_nil_p(cache) || mrb_hash_size(mrb, cache) >= MOST_CACHED) {
    cache = mrb_hash_new(mrb);
    mrb_ary_set(mrb, caches, options, cache);
  }
  mrb_value made = mrb_hash_fetch(mrb, cache, source, mrb_nil_value());
  if (mrb_nil_p(made)) {
    made = mrb_obj_value(mrb_data_object_alloc(mrb, mrb_class_ptr(class), NULL, NULL));
    set_up(mrb, made, source, options);
    mrb_hash_set(mrb, cache, source, made);
  }
  return made;
}

static mrb_value regexp_escape(mrb_state *mrb, mrb_value class) {
  (void)class;
  static const char plain[] = "[]{}()|-*.\\?+^$# \t\n\r\f\v", escaped[] = "[]{}()|-*.\\?+^$# tnrfv";
  mrb_value text = mrb_get_arg1(mrb);
  text = mrb_symbol_p(text) ? mrb_sym_str(mrb, mrb_symbol(text)) : mrb_ensure_string_type(mrb, text);
  mrb_value result = mrb_str_new_capa(mrb, (size_t)RSTRING_LEN(text));
  for (const char *at = RSTRING_PTR(text); at < RSTRING_END(text); at++) {
    const char *special = memchr(plain, *at, sizeof plain - 1);
    if (special) mrb_str_cat_lit(mrb, result, "\\");
    mrb_str_cat(mrb, result, special ? escaped + (special - plain) : at, 1);
  }
  return result;
}

// Finds the first match in a String, a Symbol or nil, from a position in characters.
static matches first_match(mrb_state *mrb, mrb_value pattern, mrb_value text, mrb_int position) {
  if (mrb_nil_p(text)) return (matches){0};
  text = mrb_symbol_p(text) ? mrb_sym_str(mrb, mrb_symbol(text)) : mrb_ensure_string_type(mrb, text);
  mrb_int from = byte_offset(text, position);
  return from < 0 ? (matches){0} : find_matches(mrb, pattern, text, from, 1);
}

// String has the same three methods as Regexp, with the receiver and the argument swapped.
static matches match_arguments(mrb_state *mrb, mrb_value self, mrb_value *block) {
  mrb_value other;
  mrb_int position = 0;
  mrb_get_args(mrb, "o|i&", &other, &position, block);
  if (is_regexp(self)) return first_match(mrb, self, other, position);
  if (mrb_string_p(other)) other = mrb_funcall_argv(mrb, mrb_obj_value(mrb_class_get_id(mrb, MRB_SYM(Regexp))), MRB_SYM(compile), 1, &other);
  return first_match(mrb, other, self, position);
}

static mrb_value match(mrb_state *mrb, mrb_value self) {
  mrb_value block;
  matches found = match_arguments(mrb, self, &block);
  mrb_value data = remember_match(mrb, &found, 0);
  return mrb_nil_p(block) || mrb_nil_p(data) ? data : mrb_yield(mrb, block, data);
}

static mrb_value is_match(mrb_state *mrb, mrb_value self) {
  mrb_value block;
  return mrb_bool_value(match_arguments(mrb, self, &block).count > 0);
}

static mrb_value match_position(mrb_state *mrb, mrb_value self) {
  mrb_value other = mrb_get_arg1(mrb), block;
  if (!is_regexp(self) && mrb_string_p(other)) mrb_raise(mrb, E_TYPE_ERROR, "wrong argument type String (expected Regexp)");
  if (!is_regexp(self) && !is_regexp(other)) return mrb_nil_value();
  matches found = match_arguments(mrb, self, &block);
  remember_match(mrb, &found, 0);
  return found.count ? mrb_int_value(mrb, characters_before(found.text, found.spans->start)) : mrb_nil_value();
}

static mrb_value regexp_covers(mrb_state *mrb, mrb_value self) {
  mrb_value text = mrb_get_arg1(mrb);
  matches found = first_match(mrb, self, mrb_string_p(text) || mrb_symbol_p(text) ? text : mrb_nil_value(), 0);
  remember_match(mrb, &found, 0);
  return mrb_bool_value(found.count > 0);
}

// The library's own way to search: it starts at a byte offset, and leaves $~ alone.
static mrb_value regexp_search(mrb_state *mrb, mrb_value self) {
  mrb_value text;
  mrb_int from = 0;
  mrb_get_args(mrb, "S|i", &text, &from);
  if (from < 0 || from > RSTRING_LEN(text)) return mrb_nil_value();
  matches found = find_matches(mrb, self, text, from, 1);
  return new_match_data(mrb, &found, 0);
}

static mrb_value regexp_source(mrb_state *mrb, mrb_value self) {
  regexp_of(mrb, self);
  return mrb_str_dup(mrb, mrb_iv_get(mrb, self, MRB_SYM(source)));
}

static mrb_value regexp_options(mrb_state *mrb, mrb_value self) { return mrb_int_value(mrb, regexp_of(mrb, self)->options); }

static mrb_value regexp_group_names(mrb_state *mrb, mrb_value self) { return group_names(mrb, self); }

void define_regexp(mrb_state *mrb) {
  struct RClass *class = mrb_define_class(mrb, "Regexp", mrb->object_class);
  MRB_SET_INSTANCE_TT(class, MRB_TT_CDATA);
  mrb_define_const(mrb, class, "IGNORECASE", mrb_int_value(mrb, IGNORECASE));
  mrb_define_const(mrb, class, "EXTENDED", mrb_int_value(mrb, EXTENDED));
  mrb_define_const(mrb, class, "MULTILINE", mrb_int_value(mrb, MULTILINE));
  mrb_define_class_method(mrb, class, "compile", regexp_compile, MRB_ARGS_ARG(1, 2));
  mrb_define_class_method(mrb, class, "escape", regexp_escape, MRB_ARGS_REQ(1));
  mrb_define_class_method(mrb, class, "quote", regexp_escape, MRB_ARGS_REQ(1));
  mrb_define_method(mrb, class, "initialize", regexp_initialize, MRB_ARGS_ARG(1, 2));
  mrb_define_method(mrb, class, "initialize_copy", regexp_initialize, MRB_ARGS_REQ(1));
  mrb_define_method(mrb, class, "===", regexp_covers, MRB_ARGS_REQ(1));
  mrb_define_method(mrb, class, "source", regexp_source, MRB_ARGS_NONE());
  mrb_define_method(mrb, class, "options", regexp_options, MRB_ARGS_NONE());
  mrb_define_method(mrb, class, "__search", regexp_search, MRB_ARGS_ARG(1, 1));
  mrb_define_method(mrb, class, "__group_names", regexp_group_names, MRB_ARGS_NONE());
  struct RClass *const owners[] = {class, mrb->string_class, mrb->symbol_class};
  for (size_t i = 0; i < 3; i++) {
    mrb_define_method(mrb, owners[i], "match", match, MRB_ARGS_ARG(1, 1));
    mrb_define_method(mrb, owners[i], "match?", is_match, MRB_ARGS_ARG(1, 1));
    mrb_define_method(mrb, owners[i], "=~", match_position, MRB_ARGS_REQ(1));
  }
}
