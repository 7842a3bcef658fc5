// The filter that reads one row of CSV.
#define _GNU_SOURCE // for memmem
#include "csv_convert.h"
#include "csv_row.h"
#include "letters.h"
#include "options.h"

typedef struct {
  // The name is as the header has it. The key may be a generated one, and is empty for a column that is left out.
  wp_value name, key;
  // At most one of these is set.
  wp_value (*convert)(wp_value cell);
  const wp_value *time_parser;
  // Its cell can be one member of a merge.
  bool is_merged;
  // It is missing unless it was compiled.
  wp_value field;
} column;

typedef struct {
  wp_value source, target, columns, separator, quote_char, convert, ecs_compatibility;
  bool autogenerate_column_names, autodetect_column_names, skip_header, skip_empty_columns, skip_empty_rows;

  csv_syntax syntax;
  wp_column source_column;
  wp_value dates, times;
  // Those that are named, and then the numbered ones that rows have needed.
  column *known;
  uint32_t named, known_count, capacity;
} csv;

static const wp_option options[] = {
    {OPTION(csv, source, "field"), .default_json = JSON("message"), .help = "The field that holds the row."},
    {OPTION(csv, target, "field"), .help = "The field to put the cells under."},
    {OPTION(csv, columns, "list(string)"), .help = "The names of the columns."},
    {OPTION(csv, separator, "string"), .default_json = JSON(","), .help = "The text between cells."},
    {OPTION(csv, quote_char, "string"), .default_json = JSON("\""),
     .help = "The character that quotes a cell. The four characters \\x00 turn quoting off."},
    {OPTION(csv, autogenerate_column_names, "bool"), .default_json = JSON(true),
     .help = "Whether cells without a name are kept, as column1, column2 and so on."},
    {OPTION(csv, autodetect_column_names, "bool"), .default_json = JSON(false),
     .help = "Whether the first row names the columns. That makes the filter not threadsafe."},
    {OPTION(csv, skip_header, "bool"), .default_json = JSON(false), .help = "Whether to drop a row that equals the names of the columns."},
    {OPTION(csv, skip_empty_columns, "bool"), .default_json = JSON(false), .help = "Whether to leave out empty cells."},
    {OPTION(csv, skip_empty_rows, "bool"), .default_json = JSON(false),
     .help = "Whether an empty row is tagged _csvskippedemptyfield, and not as a failure."},
    {OPTION(csv, convert, "map(string)"), .choices_json = JSON(["integer", "float", "boolean", "date", "date_time"]),
     .help = "Types by column. A cell that does not fit stays text."},
    ECS_OPTION(csv),
    {0},
};

enum {
  // Bounds what one long row leaves behind.
  MOST_NUMBERED = 1024,
  // A row has room for so many cells from the start.
  USUAL_CELLS = 32
};

static wp_value kept_padded(wp_value text) {
  return (wp_value){text.kind, text.size, memcpy(wp_alloc(text.size + VECTOR), text.data, text.size)};
}

// Such a key may be an index, if the target is an array.
static bool may_be_index(wp_value key) { return (*key.data >= '0' && *key.data <= '9') || *key.data == '-' || *key.data == '+'; }

static column new_column(const csv *f, uint32_t place, wp_value name) {
  column c = {.name = name, .key = name};
  if (name.size == 0) {
    if (!f->autogenerate_column_names) return c;
    c.key = JOIN(TEXT("column"), wp_int(place + 1));
    pad();
  }
  for (wp_value rest = f->convert, key, type; wp_next(&rest, &key) && wp_next(&rest, &type);) {
    if (!is_same(key, c.key)) continue;
    c.convert = wp_equals(type, "integer") ? as_integer : wp_equals(type, "float") ? as_float : wp_equals(type, "boolean") ? as_boolean : NULL;
    c.time_parser = wp_equals(type, "date") ? &f->dates : wp_equals(type, "date_time") ? &f->times : NULL;
  }
  c.is_merged = *c.key.data != '[' && !c.time_parser && (f->target.kind == WP_PATH || !may_be_index(c.key));
  return c;
}

static column *add_column(csv *f, wp_value name) {
  if (f->known_count == f->capacity) {
    f->capacity = 2 * f->capacity + USUAL_CELLS;
    column *larger = wp_alloc(f->capacity * sizeof *larger);
    for (uint32_t i = 0; i < f->known_count; i++) larger[i] = f->known[i];
    f->known = larger;
  }
  column *c = &f->known[f->known_count];
  *c = new_column(f, f->known_count++, name);
  c->key = kept_padded(c->key);
  c->name.data = c->key.data;
  return c;
}

// A compiled field spares the host the reading of a reference for each event.
static void compile_reference(const csv *f, column *c) {
  if (f->target.kind != WP_PATH || c->key.size == 0 || *c->key.data != '[' || memmem(c->key.data, c->key.size, "%{", 2)) return;
  wp_value reply = CALL("field.compile", c->key);
  wp_next(&reply, &c->field);
}

static wp_value with_tabs(wp_value text) {
  buffer b = {0};
  for (const char *at = text.data, *end = end_of(text); at < end; at++) {
    bool is_tab = starts_with(at, end, TEXT("\\t"));
    append_byte(&b, (char)(is_tab ? '\t' : *at));
    at += is_tab;
  }
  return contents(&b, WP_STRING);
}

static const char *configure(void *state) {
  csv *f = state;
  wp_value separator = with_tabs(f->separator), quote = wp_equals(f->quote_char, "\\x00") ? TEXT("\0") : f->quote_char;
  if (quote.size == 0 || first_rune(quote.data, end_of(quote)).size != quote.size || separator.size == 0 ||
      memmem(separator.data, separator.size, quote.data, quote.size)) {
    return "quote_char must be one character, and separator some other text";
  }
  f->syntax = (csv_syntax){separator, quote};
  f->source_column = wp_read(f->source);
  if (f->target.kind == WP_MISSING) f->target = wp_root();
  for (wp_value rest = f->columns, name; wp_next(&rest, &name);) compile_reference(f, add_column(f, name));
  f->named = f->known_count;
  if (f->autodetect_column_names && f->named == 0) wp_stateful();
  for (wp_value rest = f->convert, key, type; wp_next(&rest, &key) && wp_next(&rest, &type);) {
    if (f->dates.kind != WP_MISSING || !starts_with(type.data, end_of(type), TEXT("date"))) continue;
    f->dates = date_parser();
    f->times = date_time_parser();
    if (f->dates.kind == WP_MISSING || f->times.kind == WP_MISSING) return wp_error();
  }
  wp_tag_failures("_csvparsefailure");
  pad();
  return NULL;
}

// A key that starts with a bracket is a reference.
static wp_value field_of(const csv *f, const column *c) {
  if (c->field.kind != WP_MISSING) return c->field;
  buffer path = {0};
  if (f->target.kind == WP_HANDLE) append_value(&path, f->target);
  append_value(&path, (wp_value){*c->key.data == '[' ? WP_BYTES : WP_STRING, c->key.size, c->key.data});
  return contents(&path, WP_PATH);
}

INLINE void merge_members(const csv *f, wp_event event, buffer *members) {
  if (members->size > 0) wp_merge(event, f->target, contents(members, WP_OBJECT));
  members->size = 0;
}

INLINE void assign(csv *f, wp_event event, const wp_value *cells, uint32_t count, uint32_t row_size) {
  while (f->known_count < count && f->known_count < f->named + MOST_NUMBERED) add_column(f, TEXT(""));
  buffer members = grown((buffer){0}, row_size + count * 2 * VECTOR);
  for (uint32_t i = 0; i < count; i++) {
    column passing;
    const column *c = &passing;
    if (i < f->known_count) {
      c = &f->known[i];
    } else {
      passing = new_column(f, i, TEXT(""));
    }
    wp_value cell = cells[i];
    if (c->key.size == 0 || (cell.size == 0 && f->skip_empty_columns)) continue;
    if (c->convert && cell.kind == WP_STRING) cell = c->convert(cell);
    if (c->is_merged) {
      append_value(&members, c->key);
      append_value(&members, cell);
      continue;
    }
    // The cells before it go first, so that fields keep the order of the columns.
    merge_members(f, event, &members);
    wp_value field = field_of(f, c);
    wp_set(event, field, cell);
    if (c->time_parser) parse_time(*c->time_parser, event, field, cell);
  }
  merge_members(f, event, &members);
}

INLINE bool is_header(const csv *f, const wp_value *cells, uint32_t count) {
  if (f->named == 0 || count != f->named) return false;
  for (uint32_t i = 0; i < count; i++) {
    if (!is_same(cells[i], f->known[i].name)) return false;
  }
  return true;
}

INLINE void read_row(csv *f, wp_event event, wp_value source) {
  buffer row = grown((buffer){0}, USUAL_CELLS * sizeof(wp_value));
  if (source.kind != WP_STRING || source.size == 0 || !split_row(&f->syntax, source, &row)) {
    wp_fail(event, "the source is not a row of CSV");
    return;
  }
  const wp_value *cells = (const wp_value *)row.data;
  uint32_t count = row.size / sizeof *cells;
  if (f->autodetect_column_names && f->named == 0) {
    for (uint32_t i = 0; i < count; i++) add_column(f, cells[i]);
    f->named = count;
    wp_drop(event);
  } else if (f->skip_header && is_header(f, cells, count)) {
    wp_drop(event);
  } else {
    assign(f, event, cells, count, source.size);
  }
}

static void filter(void *state, wp_event event) {
  csv *f = state;
  wp_value source = wp_get(event, f->source_column), byte_order_mark = TEXT("\uFEFF");
  // A spreadsheet's first row starts with one.
  if (source.kind == WP_STRING && starts_with(source.data, end_of(source), byte_order_mark)) {
    source = between(source.data + byte_order_mark.size, end_of(source));
  }
  if (source.kind <= WP_FALSE) {
    wp_unmatched(event);
  } else if (source.kind == WP_STRING && source.size == 0 && f->skip_empty_rows) {
    wp_tag(event, "_csvskippedemptyfield");
    wp_unmatched(event);
  } else {
    wp_mark mark = wp_scratch_mark();
    read_row(f, event, source);
    wp_scratch_release(mark);
  }
}

static const char *const features[] = {"op.merge", NULL};

const wp_plugin csv_plugin = {
    .name = "csv", .version = "1.0.0", .summary = "Reads one row of CSV.", .threadsafe = true,
    .options = options, .state_size = sizeof(csv), .configure = configure, .filter = filter,
    .features = features, .unsupported_json = FILTER_ADVICE,
};
