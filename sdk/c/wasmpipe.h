// Write wasmpipe filters and outputs in C, C++ or Zig. It needs no C library.
//
// Define WASMPIPE_IMPLEMENTATION before including this in one file of the module, and list the plugins with WP_PLUGINS.
// Define WASMPIPE_REACTOR there too if you link a WASI C library with -mexec-model=reactor, which brings its own _initialize.
// Values last until the plugin returns, unless wp_keep copies them. Options, and all that is made while configuring, last for good.
#ifndef WASMPIPE_H
#define WASMPIPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// ---- Values

// Events hold only the kinds up to WP_OBJECT.
typedef enum {
  WP_MISSING, WP_NULL, WP_FALSE, WP_TRUE, WP_NUMBER, WP_STRING, WP_ARRAY, WP_OBJECT,
  WP_INT, WP_FLOAT, WP_BYTES, WP_JSON, WP_HANDLE, WP_EVENTS, WP_PATH
} wp_kind;

// For a string or a number, data is its text, with no NUL after it. Handles, such as fields, are values too.
typedef struct {
  wp_kind kind;
  uint32_t size;
  const char *data;
} wp_value;

wp_value wp_text(const char *data, size_t size);
wp_value wp_string(const char *terminated);
wp_value wp_null(void);
wp_value wp_bool(bool truth);
wp_value wp_int(int64_t n);
wp_value wp_float(double n);
wp_value wp_array(const wp_value *items, size_t count);
// Takes a key and a value for each of count members.
wp_value wp_object(const wp_value *keys_and_values, size_t count);
// Joins the text of strings, numbers and bytes; an int gives its digits. It panics at a wp_float, which has no text.
wp_value wp_join(const wp_value *parts, size_t count);

bool wp_equals(wp_value value, const char *terminated);
// These give 0 for what is not a number. A double is exact up to 15 digits and an exponent of 22.
int64_t wp_to_int(wp_value value);
double wp_to_float(wp_value value);
// Takes the next element off an array or a reply. An object gives each key, and then its value.
bool wp_next(wp_value *rest, wp_value *item);
wp_value wp_member(wp_value object, const char *key);

// Zeroed memory that is never freed, and memory that lasts until the plugin returns.
void *wp_alloc(size_t size);
void *wp_scratch(size_t size);
wp_value wp_keep(wp_value value);
// A release frees the scratch memory taken since the mark, and with it the values made since. While configuring it frees nothing.
typedef struct {
  const char *start;
  size_t used;
} wp_mark;
wp_mark wp_scratch_mark(void);
void wp_scratch_release(wp_mark mark);

// ---- Fields

// The whole event, less its metadata, and the member of a field that has exactly this name.
wp_value wp_root(void);
wp_value wp_key(wp_value field, wp_value name);
// Call these while configuring. A template's use is "text", "name", "path" or "url". They are missing after an error.
wp_value wp_field(const char *reference);
wp_value wp_template(wp_value text, const char *use);

// ---- Plugins

typedef uint32_t wp_event;
typedef uint32_t wp_column;
// One edit of this changes every event of the batch.
#define WP_ALL_EVENTS 0xFFFFFFu

// Slice it to report on a part.
typedef struct {
  const wp_event *at;
  uint32_t count;
} wp_events;

// An option is stored at its offset in the plugin's state: as an int64_t for the types "int", "duration" (in
// nanoseconds) and "size", a double for "number", a bool for "bool", and a wp_value for "string", "field",
// "template", "expression", "secret", "any", "list(T)" and "map(T)". One that is left out stays zero, or missing.
// An expression can be read or assigned like a template, and needs "option.expression" among the features.
typedef struct {
  const char *name, *type;
  size_t offset;
  bool required;
  const char *default_json, *choices_json;
  // Such as "http", "tcp" or "file_read": the option's value gives the plugin that access.
  const char *grant;
  const char *help;
} wp_option;

// Each function gets the state of one configured plugin. Set filter, filter_batch or output.
typedef struct {
  const char *name, *version, *summary;
  // It keeps nothing from one event to the next, so that every worker may have its own instance.
  bool threadsafe;
  bool writes_stdout;
  // Ends with an option that has no name.
  const wp_option *options;
  size_t state_size;
  // Returns NULL, or why the options are refused.
  const char *(*configure)(void *state);
  void (*filter)(void *state, wp_event event);
  void (*filter_batch)(void *state, uint32_t count);
  void (*output)(void *state, wp_events events);
  // Is called each second, and a last time before the exit or a reload that replaces the instance.
  void (*flush)(void *state, bool is_final);
  void (*close)(void *state);
  // The services that it cannot work without, and "filter.retry" for a filter that retries. Ends with NULL.
  const char *const *features;
  // For an output that is to have a buffer by default: a JSON object of the settings of a buffer block.
  const char *buffer_json;
  // It may live in one instance with other plugins of this module even if it has grants. Each still has only its own.
  bool shares;
  // Runs tests that came with its options, for wasmpipe test. It returns an array of objects with a name and, if it failed, a failure.
  wp_value (*test)(void *state);
  // For options that users may expect but it lacks: a JSON object of their names, each with the advice to show.
  const char *unsupported_json;
} wp_plugin;

extern const wp_plugin *const wp_plugins[];
#define WP_PLUGINS(...) const wp_plugin *const wp_plugins[] = {__VA_ARGS__, NULL}

// While configuring: asks for a field or a template's text with every event; says that with these options the plugin
// is not threadsafe after all; has a failed event get a tag (none, for NULL) and go on, instead of meeting on_error.
wp_column wp_read(wp_value source);
void wp_stateful(void);
void wp_tag_failures(const char *tag);
// While configuring: does what wp_stateful does, and gives the log a reason, such as "it counts events".
void wp_stateful_because(const char *reason);
// While configuring: has the stateful plugins of this module and pipeline that give the same name live in one instance.
// List the feature "share".
void wp_share(const char *name);
// While configuring: says that the refusal which follows is about an option and, unless it is 0, that line of its text.
void wp_blame(const char *option, uint32_t line);

// Returns a value as it was when the call began. An emitted event has none.
wp_value wp_get(wp_event event, wp_column column);

// ---- A filter's edits. They apply in order, and one that cannot be made fails the event.

// The value may be a field or a template.
void wp_set(wp_event event, wp_value field, wp_value value);
// Sets an absent field, and otherwise makes it an array that ends in the value.
void wp_add(wp_event event, wp_value field, wp_value value);
// Sets each member of an object beneath the field, and merges those that are objects likewise. List the feature "op.merge".
void wp_merge(wp_event event, wp_value field, wp_value object);
void wp_remove(wp_event event, wp_value field);
void wp_rename(wp_event event, wp_value from, wp_value to);
void wp_tag(wp_event event, const char *tag);
void wp_untag(wp_event event, const char *tag);
void wp_drop(wp_event event);
// The filter did not apply, so its add_field and the like do not either.
void wp_unmatched(wp_event event);
void wp_fail(wp_event event, const char *reason);
// The filter may be able to do its work later, so the event is offered again as it came, under the retry block.
void wp_retry_event(wp_event event, const char *reason);
// These add an event after this one: a copy, or one with only a timestamp. In a flush, emit after WP_ALL_EVENTS.
wp_event wp_clone(wp_event event);
wp_event wp_emit(wp_event event);
// Says how many events' worth of state the filter keeps, so that the host can report what a trap loses.
void wp_holding(int64_t events);

// ---- Services. After one fails, wp_error and wp_last_failure say why.

typedef enum { WP_TRANSIENT, WP_REFUSED, WP_NO_SERVICE, WP_TIMEOUT } wp_failure;
typedef enum { WP_DEBUG, WP_INFO, WP_WARN, WP_ERROR } wp_level;
typedef enum { WP_OK, WP_NO_MATCH, WP_NO_SUBJECT, WP_WRONG_TYPE, WP_OUT_OF_STEPS, WP_UNASSIGNABLE } wp_status;

// Runs any service of the ABI. It returns the result as an array, or a missing value.
wp_value wp_call(const char *service, const wp_value *request, size_t count);
const char *wp_error(void);
wp_failure wp_last_failure(void);

void wp_log(wp_level level, wp_value message);
// Adds to a counter of the plugin's own, which the API and /metrics show.
void wp_count(const char *name, uint32_t amount);
// Times are in nanoseconds.
int64_t wp_now(void);
bool wp_sleep(int64_t duration);
// Like any value, the bytes last for good if they are read while configuring, and otherwise until the plugin returns.
wp_value wp_read_file(wp_value path);
// The key is a secret, a string or wp_null(). The result is bytes.
wp_value wp_digest(const char *algorithm, wp_value key, wp_value data);

// Compile these while configuring. A zone is for times that name none, and "" is the local one.
wp_value wp_grok(const char *pattern);
wp_value wp_regex(const char *expression);
wp_value wp_time_parser(wp_value formats, const char *zone);
// Its times keep up to nine decimals of a second, instead of three.
wp_value wp_precise_time_parser(wp_value formats, const char *zone, int decimals);
// These work on a source in every event of the batch, and return a wp_status for each.
const uint8_t *wp_extract(wp_value grok, wp_value source);
const uint8_t *wp_parse_json(wp_value source, wp_value target);
const uint8_t *wp_parse_time(wp_value parser, wp_value source, wp_value target);
// Fills count groups of the first match, from the whole match on. One that took no part is missing.
wp_status wp_find(wp_value regex, wp_value text, wp_value *groups, size_t count);

// Stops the plugin, with the message in the log.
#define WP_PANIC(message) wp_panic(__func__, message)
__attribute__((noreturn)) void wp_panic(const char *function, wp_value message);

// ---- Outputs

// Bytes to send: text, and events that the host writes out. Start from {0}. It lasts until the plugin returns.
typedef struct {
  char *data;
  uint32_t size, capacity;
} wp_body;
typedef enum {
  WP_BY_CODEC = 0, WP_JSON_LINES = 1, WP_BARE_JSON = 3,
  // JSON without its closing brace, so that members can follow.
  WP_UNCLOSED_JSON = 9,
  // The codec's text as a JSON string. As a value, it is the event itself if the codec writes JSON. List the feature "form.quoted".
  WP_QUOTED = 18, WP_AS_VALUE = 50
} wp_form;

void wp_body_text(wp_body *body, wp_value text);
void wp_body_events(wp_body *body, wp_events events, wp_form form);
void wp_body_array(wp_body *body, wp_events events);
bool wp_write_stdout(const wp_body *body);
bool wp_append_file(wp_value path, const wp_body *body);
bool wp_write_tcp(wp_value address, const wp_body *body);

// An event left unreported is retryable. A rejected one becomes a dead letter; a stalled one meets on_exhausted at once.
void wp_delivered(wp_events events);
void wp_retry(wp_events events, wp_value reason);
void wp_reject(wp_events events, wp_value reason);
void wp_stall(wp_events events, wp_value reason);
// The destination may take them later, so they become dead letters that the sweeper offers again, whatever on_exhausted says.
void wp_park(wp_events events, wp_value reason);
// The destination took a request, but dropped so many of its events without saying which. List the feature "loss.report".
void wp_report_loss(uint32_t events, wp_value reason);
// Returns 32 hexadecimal digits that name these events of this batch, at each retry and, with a persisted buffer, after a
// restart. It is missing after a failure. List the feature "batch.id".
wp_value wp_batch_id(wp_events events);
// Says what the last service's result means.
void wp_report(wp_events events, bool succeeded);

// The retry block of an output or a filter. The host does the sleeping and counts the attempts.
int64_t wp_retry_delay(uint32_t n);
bool wp_retryable(int status);
bool wp_retry_wait(void);
// Calls attempt with the events, and again after each wait with those that are unreported or retryable.
void wp_retry_do(wp_events events, void (*attempt)(void *state, wp_events pending), void *state);

// A header's text is its value and then its secret's, if it has one.
typedef struct {
  const char *name, *value;
  wp_value secret;
} wp_header;

typedef struct {
  const char *method;
  wp_value url;
  const wp_header *headers;
  size_t header_count;
  const wp_body *body;
  bool gzip;
  // If set, it takes the place of gzip: "none", "gzip", "zstd" or "snappy". List the feature "http.compression".
  const char *compression;
} wp_request;

// The status is 0 if there was no answer. The headers are an object, by lower-case name.
typedef struct {
  int status;
  wp_value headers, body;
} wp_response;

wp_response wp_http(const wp_request *request);

// What a server's answer means for the events of a request. The first five are the reports above.
typedef enum {
  WP_VERDICT_DELIVERED, WP_VERDICT_RETRYABLE, WP_VERDICT_REJECTED, WP_VERDICT_STALLED, WP_VERDICT_PARKED,
  // An event or a setting is at fault. One that is refused alone while others succeed is rejected; otherwise they are parked.
  WP_VERDICT_REFUSED,
  // The destination broke, perhaps on an event. Those that keep failing while others succeed are parked; otherwise they stall.
  WP_VERDICT_FAILED
} wp_verdict;

// Gives delivered for 2xx; retryable for the policy's statuses and for no answer; refused for 400, 413 and 422; failed
// for 500; rejected for a request that the host refuses; and stalled for anything else.
wp_verdict wp_verdict_of(wp_response response);

// Keep one in the plugin's state, for wp_send. It starts as zeros.
typedef struct {
  uint32_t window, successes;
  // The calls that ended as failed since anything was delivered.
  uint32_t failed_calls;
  // If set, it takes the place of wp_verdict_of for an answer, in a protocol whose statuses mean something else.
  wp_verdict (*judge)(wp_response response);
} wp_sender;

// Delivers events under the retry policy, and finds out whether they or the destination are to blame for a failure; see
// wp_verdict. After a time-out it sends fewer events at once, and more again as requests succeed.
void wp_send(wp_sender *sender, wp_events events, wp_response (*send)(void *state, wp_events part), void *state);

#ifdef WASMPIPE_IMPLEMENTATION

#define WP__IMPORT(module, name) __attribute__((import_module(module), import_name(name)))
#define WP__EXPORT(name) __attribute__((export_name(name)))
#define WP__COUNT(array) (sizeof(array) / sizeof(array)[0])

WP__IMPORT("wasmpipe", "receive") void wp__receive(void *into);
WP__IMPORT("wasmpipe", "answer") void wp__answer(const void *data, uint32_t size);
WP__IMPORT("wasmpipe", "call") int32_t wp__call(const char *name, uint32_t name_size, const void *request, uint32_t size);
WP__IMPORT("wasi_snapshot_preview1", "fd_write") uint32_t wp__fd_write(uint32_t file, const void *parts, uint32_t count, uint32_t *written);

// ---- Memory. It takes pages of its own, so it can stand beside a C library's malloc.

enum { WP__PAGE = 1 << 16, WP__MOST_HELD = 1 << 16 };

typedef struct {
  char *start;
  size_t used, size;
} wp__region;

static wp__region wp__lasting, wp__passing;
static bool wp__is_configuring;

static void *wp__take(wp__region *region, size_t size, size_t least_growth) {
  if (size > SIZE_MAX / 2) WP_PANIC(wp_string("out of memory"));
  size = (size + 7) & ~(size_t)7;
  if (!region->start || region->size - region->used < size) {
    size_t pages = (size > least_growth ? size : least_growth) / WP__PAGE + 1;
    size_t first = __builtin_wasm_memory_grow(0, pages);
    if (first == SIZE_MAX) __builtin_trap();
    region->start = (char *)(first * WP__PAGE); // NOLINT(performance-no-int-to-ptr): pages have numbers
    region->used = 0;
    region->size = pages * WP__PAGE;
  }
  region->used += size;
  return region->start + region->used - size;
}

void *wp_alloc(size_t size) { return wp__take(&wp__lasting, size, 0); }

// An outgrown region still holds views, so it is left. Doubling keeps the waste below what is in use.
void *wp_scratch(size_t size) { return wp__is_configuring ? wp_alloc(size) : wp__take(&wp__passing, size, 2 * wp__passing.size); }

wp_mark wp_scratch_mark(void) {
  wp_mark mark = {wp__passing.start, wp__passing.used};
  return mark;
}

void wp_scratch_release(wp_mark mark) { wp__passing.used = mark.start == wp__passing.start ? mark.used : 0; }

static void wp__append(wp_body *buffer, const void *data, uint32_t size) {
  if (buffer->capacity - buffer->size < size) {
    buffer->capacity = 2 * (buffer->size + size);
    buffer->data = (char *)__builtin_memcpy(wp_scratch(buffer->capacity), buffer->data, buffer->size);
  }
  __builtin_memcpy(buffer->data + buffer->size, data, size);
  buffer->size += size;
}

// ---- Values

static wp_value wp__value(wp_kind kind, const void *data, size_t size) {
  wp_value value = {kind, (uint32_t)size, (const char *)data};
  return value;
}

static wp_value wp__copy(wp_kind kind, const void *data, size_t size) {
  return wp__value(kind, __builtin_memcpy(wp_scratch(size), data, size), size);
}

static wp_value wp__missing(void) { return wp__value(WP_MISSING, "", 0); }

static uint32_t wp__word(const char *data) {
  uint32_t word;
  __builtin_memcpy(&word, data, sizeof word);
  return word;
}

static void wp__put_word(char *at, uint32_t word) { __builtin_memcpy(at, &word, sizeof word); }

static void wp__put(wp_body *buffer, wp_value value) {
  uint32_t header = value.size << 4 | value.kind;
  wp__append(buffer, &header, sizeof header);
  wp__append(buffer, value.data, value.size);
}

static wp_value wp__finish(wp_kind kind, const wp_body *buffer) { return wp__value(kind, buffer->data, buffer->size); }

static wp_value wp__nest(wp_kind kind, const wp_value *parts, size_t count) {
  wp_body buffer = {NULL, 0, 0};
  for (size_t i = 0; i < count; i++) wp__put(&buffer, parts[i]);
  return wp__finish(kind, &buffer);
}

wp_value wp_text(const char *data, size_t size) { return wp__value(WP_STRING, data, size); }
wp_value wp_null(void) { return wp__value(WP_NULL, NULL, 0); }
wp_value wp_bool(bool truth) { return wp__value(truth ? WP_TRUE : WP_FALSE, NULL, 0); }
wp_value wp_int(int64_t n) { return wp__copy(WP_INT, &n, sizeof n); }
wp_value wp_float(double n) { return wp__copy(WP_FLOAT, &n, sizeof n); }
wp_value wp_array(const wp_value *items, size_t count) { return wp__nest(WP_ARRAY, items, count); }
wp_value wp_object(const wp_value *keys_and_values, size_t count) { return wp__nest(WP_OBJECT, keys_and_values, 2 * count); }

wp_value wp_string(const char *terminated) {
  size_t size = 0;
  while (terminated && terminated[size]) size++;
  return wp_text(terminated, size);
}

wp_value wp_keep(wp_value value) {
  return wp__value(value.kind, __builtin_memcpy(wp_alloc(value.size), value.data, value.size), value.size);
}

static wp_value wp__digits(int64_t n) {
  char digits[20], *start = digits + sizeof digits;
  uint64_t rest = n < 0 ? -(uint64_t)n : (uint64_t)n;
  do {
    *--start = (char)('0' + rest % 10);
  } while (rest /= 10);
  if (n < 0) *--start = '-';
  return wp__copy(WP_STRING, start, (size_t)(digits + sizeof digits - start));
}

wp_value wp_join(const wp_value *parts, size_t count) {
  wp_body buffer = {NULL, 0, 0};
  for (size_t i = 0; i < count; i++) {
    if (parts[i].kind == WP_FLOAT) WP_PANIC(wp_string("a wp_float has no text"));
    wp_value part = parts[i].kind == WP_INT ? wp__digits(wp_to_int(parts[i])) : parts[i];
    wp__append(&buffer, part.data, part.size);
  }
  return wp__finish(WP_STRING, &buffer);
}

static const char *wp__terminated(wp_value text) {
  wp_value parts[] = {text, wp_text("", 1)};
  return wp_join(parts, WP__COUNT(parts)).data;
}

bool wp_equals(wp_value value, const char *terminated) {
  uint32_t i = 0;
  while (i < value.size && terminated[i] && value.data[i] == terminated[i]) i++;
  return value.kind == WP_STRING && i == value.size && !terminated[i];
}

int64_t wp_to_int(wp_value value) {
  uint64_t n = 0;
  if (value.kind == WP_INT) __builtin_memcpy(&n, value.data, sizeof n);
  if (value.kind != WP_NUMBER) return (int64_t)n;
  bool is_negative = value.data[0] == '-';
  uint32_t end = value.size;
  for (uint32_t i = 0; i < value.size; i++) {
    if (value.data[i] == '.') end = i;
    if ((value.data[i] | 0x20) == 'e') end = value.size;
  }
  for (uint32_t i = is_negative; i < end; i++) {
    unsigned digit = (unsigned)(value.data[i] - '0');
    if (digit > 9 || n > ((uint64_t)INT64_MAX - digit) / 10) {
      double real = wp_to_float(value);
      return real >= 0x1p63 ? INT64_MAX : real <= -0x1p63 ? INT64_MIN : (int64_t)real;
    }
    n = 10 * n + digit;
  }
  return is_negative ? -(int64_t)n : (int64_t)n;
}

double wp_to_float(wp_value value) {
  double n = 0, scale = 1;
  int64_t whole = 0;
  if (value.kind == WP_FLOAT) __builtin_memcpy(&n, value.data, sizeof n);
  if (value.kind == WP_INT) __builtin_memcpy(&whole, value.data, sizeof whole);
  if (value.kind != WP_NUMBER) return n + (double)whole;
  int exponent = 0, written = 0;
  uint32_t i = value.data[0] == '-';
  for (int in_fraction = 0; i < value.size && (value.data[i] | 0x20) != 'e'; i++) {
    if (value.data[i] == '.') {
      in_fraction = 1;
    } else if (n < 1e18) {
      n = 10 * n + (value.data[i] - '0');
      exponent -= in_fraction;
    } else {
      exponent += !in_fraction;
    }
  }
  bool is_small = i + 1 < value.size && value.data[i + 1] == '-';
  for (i++; i < value.size && written < 10000; i++) {
    if (value.data[i] >= '0') written = 10 * written + (value.data[i] - '0');
  }
  exponent += is_small ? -written : written;
  for (; exponent < -300; exponent += 22) n /= 1e22; // or the scale would overflow
  for (int left = exponent < 0 ? -exponent : exponent; left > 0 && n != 0; left--) scale *= 10;
  n = exponent < 0 ? n / scale : n * scale;
  return value.data[0] == '-' ? -n : n;
}

static wp_value wp__decode(const char *at) { return wp__value((wp_kind)(wp__word(at) & 15), at + 4, wp__word(at) >> 4); }

bool wp_next(wp_value *rest, wp_value *item) {
  if ((rest->kind != WP_ARRAY && rest->kind != WP_OBJECT) || rest->size == 0) return false;
  *item = wp__decode(rest->data);
  *rest = wp__value(rest->kind, item->data + item->size, rest->size - 4 - item->size);
  return true;
}

static wp_value wp__at(wp_value list, size_t index) {
  wp_value item = wp__missing();
  for (size_t i = 0; i <= index; i++) {
    if (!wp_next(&list, &item)) return wp__missing();
  }
  return item;
}

wp_value wp_member(wp_value object, const char *key) {
  for (wp_value name, member; object.kind == WP_OBJECT && wp_next(&object, &name) && wp_next(&object, &member);) {
    if (wp_equals(name, key)) return member;
  }
  return wp__missing();
}

wp_value wp_root(void) { return wp__value(WP_PATH, NULL, 0); }

wp_value wp_key(wp_value field, wp_value name) {
  wp_body steps = {NULL, 0, 0};
  if (field.kind == WP_PATH) {
    wp__append(&steps, field.data, field.size);
  } else {
    wp__put(&steps, field);
  }
  wp__put(&steps, wp_text(name.data, name.size));
  return wp__finish(WP_PATH, &steps);
}

// ---- The current call

typedef struct {
  const wp_plugin *plugin;
  void *state;
  uint32_t columns;
} wp__configured;

static struct {
  wp__configured *configured;
  uint32_t count, emitted;
  const char **values;
  // For an output, whether each event is still to be tried.
  bool *pending;
  wp_body reads, failure_tags;
  bool is_stateful, tags_failures;
  wp_value state_reason, share, blamed_option, blamed_line;
  wp_value error;
  wp_failure failure;
  // The last failure made no connection. Plugins count on that being WP_TRANSIENT.
  bool was_unreachable;
  // That of the last request, as the host shows it in messages.
  wp_value url;
} wp__now;

static char wp__edits[WP__MOST_HELD];
static uint32_t wp__edits_size;

static wp_value wp__fetch(uint32_t size) {
  void *data = wp_scratch(size);
  wp__receive(data);
  return wp__value(WP_ARRAY, data, size);
}

static void wp__send_edits(void) {
  if (wp__edits_size) wp__answer(wp__edits, wp__edits_size);
  wp__edits_size = 0;
}

enum {
  WP__SET = 1, WP__ADD, WP__REMOVE, WP__RENAME, WP__TAG, WP__UNTAG, WP__DROP, WP__CLONE, WP__EMIT, WP__MATCHED, WP__UNMATCHED,
  WP__FAIL, WP__HOLDING, WP__MERGE = 15, WP__DELIVERED = 32, WP__RETRYABLE, WP__REJECTED, WP__STALLED, WP__PARKED
};

static void wp__edit(wp_event event, uint32_t op, const wp_value *operands, size_t count) {
  uint32_t word = event << 8 | op, size = sizeof word;
  for (size_t i = 0; i < count; i++) size += 4 + operands[i].size;
  if (size > WP__MOST_HELD - wp__edits_size) wp__send_edits();
  char *start = size > WP__MOST_HELD ? (char *)wp_scratch(size) : wp__edits + wp__edits_size, *at = start + sizeof word;
  wp__put_word(start, word);
  for (size_t i = 0; i < count; at += 4 + operands[i++].size) {
    wp__put_word(at, operands[i].size << 4 | operands[i].kind);
    __builtin_memcpy(at + 4, operands[i].data, operands[i].size);
  }
  if (size > WP__MOST_HELD) {
    wp__answer(start, size);
  } else {
    wp__edits_size += size;
  }
}

static void wp__edit_with(wp_event event, uint32_t op, wp_value operand) { wp__edit(event, op, &operand, 1); }

static inline __attribute__((always_inline)) void wp__edit_field(wp_event event, uint32_t op, wp_value field, wp_value operand) {
  // The short way for a compiled field, as most are.
  enum { OPERAND_AT = 16 };
  if (field.kind == WP_HANDLE && OPERAND_AT + operand.size <= WP__MOST_HELD - wp__edits_size) {
    char *at = wp__edits + wp__edits_size;
    wp__edits_size += OPERAND_AT + operand.size;
    wp__put_word(at, event << 8 | op);
    wp__put_word(at + 4, 4 << 4 | WP_HANDLE);
    wp__put_word(at + 8, wp__word(field.data));
    wp__put_word(at + 12, operand.size << 4 | operand.kind);
    __builtin_memcpy(at + OPERAND_AT, operand.data, operand.size);
    return;
  }
  wp_value operands[] = {field, operand};
  wp__edit(event, op, operands, WP__COUNT(operands));
}

static wp_event wp__add_event(wp_event event, uint32_t op) {
  wp__edit(event, op, NULL, 0);
  return wp__now.count + wp__now.emitted++;
}

wp_value wp_get(wp_event event, wp_column column) {
  return event < wp__now.count ? wp__decode(wp__now.values[event * wp__now.configured->columns + column]) : wp__missing();
}

void wp_set(wp_event event, wp_value field, wp_value value) { wp__edit_field(event, WP__SET, field, value); }
void wp_add(wp_event event, wp_value field, wp_value value) { wp__edit_field(event, WP__ADD, field, value); }
void wp_merge(wp_event event, wp_value field, wp_value object) { wp__edit_field(event, WP__MERGE, field, object); }
void wp_rename(wp_event event, wp_value from, wp_value to) { wp__edit_field(event, WP__RENAME, from, to); }
void wp_remove(wp_event event, wp_value field) { wp__edit_with(event, WP__REMOVE, field); }
void wp_tag(wp_event event, const char *tag) { wp__edit_with(event, WP__TAG, wp_string(tag)); }
void wp_untag(wp_event event, const char *tag) { wp__edit_with(event, WP__UNTAG, wp_string(tag)); }
void wp_fail(wp_event event, const char *reason) { wp__edit_with(event, WP__FAIL, wp_string(reason)); }
void wp_retry_event(wp_event event, const char *reason) { wp__edit_with(event, WP__RETRYABLE, wp_string(reason)); }
void wp_holding(int64_t events) { wp__edit_with(WP_ALL_EVENTS, WP__HOLDING, wp_int(events)); }
void wp_drop(wp_event event) { wp__edit(event, WP__DROP, NULL, 0); }
void wp_unmatched(wp_event event) { wp__edit(event, WP__UNMATCHED, NULL, 0); }
wp_event wp_clone(wp_event event) { return wp__add_event(event, WP__CLONE); }
wp_event wp_emit(wp_event event) { return wp__add_event(event, WP__EMIT); }

// ---- Services

enum { WP__UNREACHABLE = 4 };

wp_value wp_call(const char *service, const wp_value *request, size_t count) {
  wp_value encoded = wp_array(request, count);
  wp__send_edits();
  int32_t size = wp__call(service, wp_string(service).size, encoded.data, encoded.size);
  wp_value reply = wp__fetch((uint32_t)(size < 0 ? ~size : size));
  if (size >= 0) return reply;
  int64_t code = wp_to_int(wp__at(reply, 1));
  wp__now.error = wp__at(reply, 0);
  wp__now.failure = code <= WP_TIMEOUT ? (wp_failure)code : WP_TRANSIENT;
  wp__now.was_unreachable = code == WP__UNREACHABLE;
  return wp__missing();
}

// Declares reply as the result of a service.
#define WP__CALL(service, ...) \
  const wp_value wp__request[] = {__VA_ARGS__}, reply = wp_call(service, wp__request, WP__COUNT(wp__request))

const char *wp_error(void) { return wp__terminated(wp__now.error); }
wp_failure wp_last_failure(void) { return wp__now.failure; }

void wp_panic(const char *function, wp_value message) {
  wp_value parts[] = {wp_string("panic in "), wp_string(function), wp_string(": "), message, wp_string("\n")};
  for (size_t i = 0; i < WP__COUNT(parts); i++) {
    uintptr_t part[] = {(uintptr_t)parts[i].data, parts[i].size};
    uint32_t written;
    wp__fd_write(2, part, 1, &written);
  }
  __builtin_trap();
}

static wp_value wp__must(wp_value reply) {
  if (reply.kind == WP_MISSING) WP_PANIC(wp__now.error);
  return wp__at(reply, 0);
}

void wp_log(wp_level level, wp_value message) {
  WP__CALL("log", wp_int(level), wp_text(message.data, message.size));
  wp__must(reply);
}

void wp_count(const char *name, uint32_t amount) {
  WP__CALL("counter.add", wp_string(name), wp_int(amount));
  wp__must(reply);
}

int64_t wp_now(void) { return wp_to_int(wp__must(wp_call("clock", NULL, 0))); }

bool wp_sleep(int64_t duration) {
  WP__CALL("sleep", wp_int(duration));
  return reply.kind != WP_MISSING;
}

wp_value wp_read_file(wp_value path) { return wp__at(wp_call("file.read", &path, 1), 0); }

wp_value wp_digest(const char *algorithm, wp_value key, wp_value data) {
  data.kind = WP_BYTES;
  WP__CALL("digest", wp_string(algorithm), key.kind == WP_MISSING ? wp_null() : key, wp_array(&data, 1));
  return wp__at(reply, 0);
}

static wp_value wp__compile(const char *service, wp_value source) { return wp_keep(wp__at(wp_call(service, &source, 1), 0)); }

wp_value wp_field(const char *reference) { return wp__compile("field.compile", wp_string(reference)); }
wp_value wp_regex(const char *expression) { return wp__compile("pattern.compile", wp_string(expression)); }

wp_value wp_template(wp_value text, const char *use) {
  WP__CALL("template.compile", text, wp_string(use));
  return wp_keep(wp__at(reply, 0));
}

wp_value wp_time_parser(wp_value formats, const char *zone) { return wp_precise_time_parser(formats, zone, 3); }

wp_value wp_precise_time_parser(wp_value formats, const char *zone, int decimals) {
  WP__CALL("time.compile", formats, wp_string(""), wp_string(zone), wp_int(decimals));
  return wp_keep(wp__at(reply, 0));
}

wp_value wp_grok(const char *pattern) {
  WP__CALL("grok.compile", wp_string(pattern), wp_object(NULL, 0));
  wp_value rest = reply, *binding = (wp_value *)wp_scratch((reply.size + 1) * sizeof *binding), name, conversion;
  if (!wp_next(&rest, binding)) return wp__missing();
  size_t count = 1;
  for (int64_t group = 0; wp_next(&rest, &name) && wp_next(&rest, &conversion); group++) {
    if (name.size == 0) continue;
    wp_value capture[] = {wp_int(group), wp__compile("field.compile", name), conversion, wp_bool(false), wp_bool(false)};
    if (capture[1].kind == WP_MISSING) return capture[1];
    __builtin_memcpy(binding + count, capture, sizeof capture);
    count += WP__COUNT(capture);
  }
  return wp_keep(wp__at(wp_call("pattern.bind", binding, count), 0));
}

const uint8_t *wp_extract(wp_value grok, wp_value source) {
  WP__CALL("pattern.extract", wp_null(), source, grok);
  return (const uint8_t *)wp__must(reply).data;
}

const uint8_t *wp_parse_json(wp_value source, wp_value target) {
  WP__CALL("json.parse", wp_null(), source, target);
  return (const uint8_t *)wp__must(reply).data;
}

const uint8_t *wp_parse_time(wp_value parser, wp_value source, wp_value target) {
  WP__CALL("time.parse", wp_null(), source, target, parser);
  return (const uint8_t *)wp__must(reply).data;
}

wp_status wp_find(wp_value regex, wp_value text, wp_value *groups, size_t count) {
  WP__CALL("pattern.find", wp__missing(), wp_array(&text, 1), regex, wp_int(1));
  wp_value spans = wp__at(reply, 2);
  for (size_t i = 0; i < count; i++) {
    uint32_t start = i < spans.size / 8 ? wp__word(spans.data + 8 * i) : UINT32_MAX;
    groups[i] = start == UINT32_MAX ? wp__missing() : wp_text(text.data + start, wp__word(spans.data + 8 * i + 4) - start);
  }
  return (wp_status)wp__must(reply).data[0];
}

// ---- Outputs

static wp_events wp__slice(wp_events events, uint32_t from, uint32_t to) {
  wp_events part = {events.at + from, to - from};
  return part;
}

void wp_body_text(wp_body *body, wp_value text) { wp__put(body, wp__value(WP_BYTES, text.data, text.size)); }

void wp_body_events(wp_body *body, wp_events events, wp_form form) {
  for (uint32_t i = 0; i < events.count;) {
    uint32_t run[] = {events.at[i], events.at[i], (uint32_t)form};
    for (; i < events.count && events.at[i] == run[1]; i++) run[1]++;
    wp__put(body, wp__value(WP_EVENTS, run, sizeof run));
  }
}

void wp_body_array(wp_body *body, wp_events events) {
  wp_body_text(body, wp_string("["));
  for (uint32_t i = 0; i < events.count; i++) {
    if (i > 0) wp_body_text(body, wp_string(","));
    wp_body_events(body, wp__slice(events, i, i + 1), WP_BARE_JSON);
  }
  wp_body_text(body, wp_string("]"));
}

bool wp_write_stdout(const wp_body *body) {
  WP__CALL("stdout.write", wp__finish(WP_ARRAY, body));
  return reply.kind != WP_MISSING;
}

static bool wp__write(const char *service, wp_value destination, const wp_body *body) {
  WP__CALL(service, destination, wp__finish(WP_ARRAY, body));
  return reply.kind != WP_MISSING;
}

bool wp_append_file(wp_value path, const wp_body *body) { return wp__write("file.append", path, body); }
bool wp_write_tcp(wp_value address, const wp_body *body) { return wp__write("tcp.write", address, body); }

static void wp__judge(wp_events events, uint32_t op, wp_value reason) {
  reason.kind = WP_STRING;
  for (uint32_t i = 0; i < events.count; i++) {
    wp__now.pending[events.at[i]] = op == WP__RETRYABLE;
    wp__edit(events.at[i], op, &reason, op != WP__DELIVERED);
  }
}

void wp_delivered(wp_events events) { wp__judge(events, WP__DELIVERED, wp__missing()); }
void wp_retry(wp_events events, wp_value reason) { wp__judge(events, WP__RETRYABLE, reason); }
void wp_reject(wp_events events, wp_value reason) { wp__judge(events, WP__REJECTED, reason); }
void wp_stall(wp_events events, wp_value reason) { wp__judge(events, WP__STALLED, reason); }
void wp_park(wp_events events, wp_value reason) { wp__judge(events, WP__PARKED, reason); }

void wp_report(wp_events events, bool succeeded) {
  wp__judge(events, succeeded ? WP__DELIVERED : wp__now.failure == WP_REFUSED ? WP__REJECTED : WP__RETRYABLE, wp__now.error);
}

int64_t wp_retry_delay(uint32_t n) {
  WP__CALL("retry.delay", wp_int(n));
  return wp_to_int(wp__must(reply));
}

void wp_report_loss(uint32_t events, wp_value reason) {
  WP__CALL("loss.report", wp_int(events), reason);
  wp__must(reply);
}

wp_value wp_batch_id(wp_events events) {
  WP__CALL("batch.id", wp__value(WP_BYTES, (const char *)events.at, events.count * sizeof *events.at));
  return wp__at(reply, 0);
}

bool wp_retryable(int status) {
  WP__CALL("retry.retryable", wp_int(status));
  return wp__must(reply).kind == WP_TRUE;
}

bool wp_retry_wait(void) { return wp__must(wp_call("retry.wait", NULL, 0)).kind == WP_TRUE; }

void wp_retry_do(wp_events events, void (*attempt)(void *state, wp_events pending), void *state) {
  wp_event *left = (wp_event *)wp_scratch(events.count * sizeof *left);
  while (events.count > 0) {
    attempt(state, events);
    wp_events pending = {left, 0};
    for (uint32_t i = 0; i < events.count; i++) {
      if (wp__now.pending[events.at[i]]) left[pending.count++] = events.at[i];
    }
    events = pending;
    if (events.count > 0 && !wp_retry_wait()) return;
  }
}

wp_response wp_http(const wp_request *request) {
  wp_body headers = {NULL, 0, 0}, nothing = headers;
  for (size_t i = 0; i < request->header_count; i++) {
    const wp_header *header = &request->headers[i];
    wp_value parts[] = {wp_string(header->value), header->secret};
    wp__put(&headers, wp_string(header->name));
    wp__put(&headers, wp_array(parts, header->secret.kind == WP_MISSING ? 1 : 2));
  }
  WP__CALL("http.request", wp_string(request->method), request->url, wp__finish(WP_ARRAY, &headers),
           wp__finish(WP_ARRAY, request->body ? request->body : &nothing), wp_bool(request->gzip),
           wp_string(request->compression ? request->compression : request->gzip ? "gzip" : "none"));
  wp_response response = {(int)wp_to_int(wp__at(reply, 0)), wp__at(reply, 1), wp__at(reply, 2)};
  wp__now.url = wp__at(reply, 4);
  return response;
}

wp_verdict wp_verdict_of(wp_response response) {
  int status = response.status;
  if (status == 0) return wp__now.failure == WP_REFUSED ? WP_VERDICT_REJECTED : WP_VERDICT_RETRYABLE;
  if (status / 100 == 2) return WP_VERDICT_DELIVERED;
  if (wp_retryable(status)) return WP_VERDICT_RETRYABLE;
  if (status == 400 || status == 413 || status == 422) return WP_VERDICT_REFUSED;
  return status == 500 ? WP_VERDICT_FAILED : WP_VERDICT_STALLED;
}

// ---- The sender

enum {
  // So that a server that is slow for good does not time out at every other request.
  WP__SUCCESSES_TO_GROW = 8,
  // Ends an attempt at a server that fails whatever it is sent.
  WP__FAILURES_TO_PAUSE = 3,
  // One in this many calls that end as failed searches for a guilty event. Most such failures are outages.
  WP__SEARCH_EVERY = 3,
  // The largest part that is searched in full while nothing succeeds.
  WP__LARGEST_UNSAMPLED = 2,
  WP__MOST_EXCERPT = 1000
};

// Events that may share a request, with the verdict and reason of the last request that held them.
typedef struct wp__part {
  wp_events events;
  wp_verdict verdict;
  wp_value reason;
  struct wp__part *next;
} wp__part;

typedef struct {
  wp__part *first, *last;
} wp__parts;

// A sender's work on one call's events. It halves a refused request, but blames an event only once another has been
// delivered. Until then it holds those that fail alone, and sends only one event of each remaining part.
typedef struct {
  wp_sender *sender;
  wp_response (*send)(void *state, wp_events part);
  void *state;
  // What this attempt has still to send, and what it leaves for the next.
  wp__parts unsent, retries;
  // Waits for the first delivery, and is then sent next.
  wp__parts held;
  // Has failed since a delivery. It is parked if the retries do not deliver it.
  wp__parts failing;
  bool has_delivered;
} wp__sending;

static wp__part wp__new_part(wp_events events) {
  wp__part part = {events, WP_VERDICT_RETRYABLE, wp__missing(), NULL};
  return part;
}

static wp__part wp__cut(wp__part part, uint32_t from, uint32_t to) {
  part.events = wp__slice(part.events, from, to);
  return part;
}

static bool wp__is_suspect(wp__part part) { return part.verdict == WP_VERDICT_REFUSED || part.verdict == WP_VERDICT_FAILED; }

static wp__parts wp__list_of(wp__part part) {
  wp__part *copy = (wp__part *)wp_scratch(sizeof *copy);
  *copy = part;
  copy->next = NULL;
  wp__parts list = {copy, copy};
  return list;
}

static wp__parts wp__concat(wp__parts front, wp__parts back) {
  if (!front.first) return back;
  if (!back.first) return front;
  front.last->next = back.first;
  front.last = back.last;
  return front;
}

static void wp__push_front(wp__parts *list, wp__part part) { *list = wp__concat(wp__list_of(part), *list); }
static void wp__push_back(wp__parts *list, wp__part part) { *list = wp__concat(*list, wp__list_of(part)); }

static wp__parts wp__take_all(wp__parts *list) {
  wp__parts all = *list;
  list->first = NULL;
  return all;
}

// Reports the verdict without the evidence of other events.
static void wp__report_part(wp__part part) {
  // In the order of wp_verdict.
  static const uint8_t ops[] = {WP__DELIVERED, WP__RETRYABLE, WP__REJECTED, WP__STALLED, WP__PARKED, WP__PARKED, WP__STALLED};
  wp__judge(part.events, ops[part.verdict], part.reason);
}

static wp_value wp__reason(wp_response response) {
  uint32_t size = response.body.size < WP__MOST_EXCERPT ? response.body.size : (uint32_t)WP__MOST_EXCERPT;
  wp_value parts[] = {wp_string("HTTP "), wp_int(response.status), wp_string(size ? ": " : ""), wp_text(response.body.data, size),
                      wp_string(" (from "), wp__now.url, wp_string(")")};
  return response.status ? wp_join(parts, WP__COUNT(parts)) : wp__now.error;
}

static void wp__resize_window(wp_sender *sender, wp__part sent, int status) {
  uint32_t events = sent.events.count;
  if (status == 0 && wp__now.failure == WP_TIMEOUT) {
    sender->window = events > 1 ? events / 2 : 1;
    sender->successes = 0;
  } else if (sent.verdict == WP_VERDICT_DELIVERED && events == sender->window) {
    sender->successes = (sender->successes + 1) % WP__SUCCESSES_TO_GROW;
    if (sender->successes == 0) sender->window += (events + 1) / 2;
  }
}

// Takes the events of the next request from the unsent.
static wp__part wp__next_part(wp__sending *s) {
  wp__part part = *s->unsent.first;
  s->unsent.first = part.next;
  uint32_t window = s->sender->window;
  if (window > 0 && window < part.events.count) {
    wp__push_front(&s->unsent, wp__cut(part, window, part.events.count));
    part = wp__cut(part, 0, window);
  }
  uint32_t count = part.events.count;
  if (!s->held.first || !wp__is_suspect(part) || count <= WP__LARGEST_UNSAMPLED) return part;
  wp__push_back(&s->held, wp__cut(part, 0, count - 1));
  return wp__cut(part, count - 1, count);
}

// Acts on a request's verdict. It reports whether that was progress: a final report, or a step in the search.
static bool wp__settle(wp__sending *s, wp__part part, bool was_suspect) {
  uint32_t count = part.events.count;
  bool searches = part.verdict == WP_VERDICT_REFUSED || s->sender->failed_calls % WP__SEARCH_EVERY == WP__SEARCH_EVERY - 1;
  if (!wp__is_suspect(part)) {
    wp__report_part(part);
    if (part.verdict == WP_VERDICT_RETRYABLE) wp__push_back(&s->retries, wp__new_part(part.events));
    if (part.verdict == WP_VERDICT_DELIVERED) {
      s->has_delivered = true;
      s->unsent = wp__concat(wp__take_all(&s->held), s->unsent);
    }
  } else if (searches && count > 1) {
    wp__push_front(&s->unsent, wp__cut(part, count / 2, count));
    wp__push_front(&s->unsent, wp__cut(part, 0, count / 2));
  } else if (!s->has_delivered) {
    wp__push_back(&s->held, part);
  } else if (part.verdict == WP_VERDICT_REFUSED) {
    wp_reject(part.events, part.reason);
  } else {
    wp_retry(part.events, part.reason);
    wp__push_back(&s->retries, wp__new_part(part.events));
    wp__push_back(&s->failing, part);
  }
  if (part.verdict == WP_VERDICT_FAILED) return searches && (count > 1 || was_suspect);
  return part.verdict != WP_VERDICT_RETRYABLE && part.verdict != WP_VERDICT_STALLED;
}

// Sends the parts in order, and leaves as unsent what is to be retried.
static void wp__attempt_sending(wp__sending *s) {
  for (uint32_t failures = 0; s->unsent.first;) {
    wp__part part = wp__next_part(s);
    bool was_suspect = wp__is_suspect(part);
    wp_response response = s->send(s->state, part.events);
    part.verdict = response.status && s->sender->judge ? s->sender->judge(response) : wp_verdict_of(response);
    if (part.verdict != WP_VERDICT_DELIVERED) part.reason = wp__reason(response);
    wp__resize_window(s->sender, part, response.status);
    if (wp__settle(s, part, was_suspect)) {
      failures = 0;
      continue;
    }
    if (response.status == 0 && wp__now.was_unreachable) {
      // Any part would have failed, so they keep their order.
      for (wp__part *unsent = s->unsent.first; unsent; unsent = unsent->next) wp_retry(unsent->events, part.reason);
      s->unsent = wp__concat(wp__take_all(&s->retries), s->unsent);
      return;
    }
    // One bad answer may be about its events alone, and should not cost the others their turn.
    failures++;
    bool asks_to_wait = response.status == 429 || wp_member(response.headers, "retry-after").size > 0;
    if (response.status == 0 || failures == WP__FAILURES_TO_PAUSE || asks_to_wait) break;
  }
  // The unsent go first, lest they starve. Left unreported, they do so in the host's next call too.
  s->unsent = wp__concat(s->unsent, wp__take_all(&s->retries));
}

// Reports on the events that were waiting for evidence.
static void wp__finish_sending(wp__sending *s) {
  bool has_failed = false;
  for (wp__part *part = s->held.first; part; part = part->next) {
    wp__report_part(*part);
    has_failed = has_failed || part->verdict == WP_VERDICT_FAILED;
  }
  for (wp__part *part = s->failing.first; part; part = part->next) {
    for (uint32_t i = 0; i < part->events.count; i++) {
      if (wp__now.pending[part->events.at[i]]) wp_park(wp__slice(part->events, i, i + 1), part->reason);
    }
  }
  s->sender->failed_calls = s->has_delivered ? 0 : s->sender->failed_calls + has_failed;
}

void wp_send(wp_sender *sender, wp_events events, wp_response (*send)(void *state, wp_events part), void *state) {
  if (events.count == 0) return;
  wp__parts none = {NULL, NULL};
  wp__sending sending = {sender, send, state, wp__list_of(wp__new_part(events)), none, none, none, false};
  do {
    wp__attempt_sending(&sending);
  } while (sending.unsent.first && wp_retry_wait());
  wp__finish_sending(&sending);
}

// ---- The exports

wp_column wp_read(wp_value source) {
  wp__put(&wp__now.reads, source);
  return wp__now.configured->columns++;
}

void wp_stateful(void) { wp__now.is_stateful = true; }
void wp_share(const char *name) { wp__now.share = wp_keep(wp_string(name)); }

void wp_tag_failures(const char *tag) {
  wp__now.tags_failures = true;
  if (tag) wp__put(&wp__now.failure_tags, wp_string(tag));
}

void wp_stateful_because(const char *reason) {
  wp_stateful();
  wp__now.state_reason = wp_keep(wp_string(reason));
}

void wp_blame(const char *option, uint32_t line) {
  wp__now.blamed_option = wp_keep(wp_string(option));
  wp__now.blamed_line = wp_int(line);
}

static void wp__begin(wp__configured *configured, uint32_t count) {
  wp__passing.used = 0;
  __builtin_memset(&wp__now, 0, sizeof wp__now);
  wp__now.configured = configured;
  wp__now.count = count;
}

static void wp__answer_value(wp_value value) {
  wp_value encoded = wp_array(&value, 1);
  wp__answer(encoded.data, encoded.size);
}

static wp_value wp__json(const char *text) { return text ? wp__value(WP_JSON, text, wp_string(text).size) : wp__missing(); }

static const char *wp__kind_of(const wp_plugin *plugin) { return plugin->output ? "output" : "filter"; }

static wp_value wp__describe(const wp_plugin *plugin) {
  wp_body options = {NULL, 0, 0};
  for (const wp_option *o = plugin->options; o && o->name; o++) {
    wp_value members[] = {wp_string("name"), wp_string(o->name), wp_string("type"), wp_string(o->type),
                          wp_string("required"), wp_bool(o->required), wp_string("default"), wp__json(o->default_json),
                          wp_string("choices"), wp__json(o->choices_json), wp_string("grant"), wp_string(o->grant),
                          wp_string("description"), wp_string(o->help)};
    wp__put(&options, wp_object(members, WP__COUNT(members) / 2));
  }
  wp_value members[] = {wp_string("name"), wp_string(plugin->name), wp_string("kind"), wp_string(wp__kind_of(plugin)),
                        wp_string("version"), wp_string(plugin->version), wp_string("summary"), wp_string(plugin->summary),
                        wp_string("threadsafe"), wp_bool(plugin->threadsafe), wp_string("stdout"), wp_bool(plugin->writes_stdout),
                        wp_string("options"), wp__finish(WP_ARRAY, &options), wp_string("buffer"), wp__json(plugin->buffer_json),
                        wp_string("shares"), wp_bool(plugin->shares), wp_string("unsupported"), wp__json(plugin->unsupported_json)};
  return wp_object(members, WP__COUNT(members) / 2);
}

WP__EXPORT("wasmpipe_manifest") void wp__manifest(void) {
  wp_body plugins = {NULL, 0, 0}, features = plugins;
  bool has_output = false;
  for (const wp_plugin *const *plugin = wp_plugins; *plugin; plugin++) {
    wp__put(&plugins, wp__describe(*plugin));
    for (const char *const *name = (*plugin)->features; name && *name; name++) wp__put(&features, wp_string(*name));
    has_output = has_output || (*plugin)->output;
  }
  if (has_output) wp__put(&features, wp_string("op.parked"));
  wp_value members[] = {wp_string("abi"), wp_int(1), wp_string("features"), wp__finish(WP_ARRAY, &features),
                        wp_string("plugins"), wp__finish(WP_ARRAY, &plugins)};
  wp__answer_value(wp_object(members, WP__COUNT(members) / 2));
}

// The host has checked the value against the option's type.
static bool wp__store(const wp_option *option, wp_value value, void *into) {
  wp_value type = wp_string(option->type);
  if (wp_equals(type, "int") || wp_equals(type, "duration") || wp_equals(type, "size")) {
    *(int64_t *)into = wp_to_int(value);
  } else if (wp_equals(type, "number")) {
    *(double *)into = wp_to_float(value);
  } else if (wp_equals(type, "bool")) {
    *(bool *)into = value.kind == WP_TRUE;
  } else {
    value = wp_equals(type, "field") ? wp__compile("field.compile", value) : wp_equals(type, "template") ? wp_template(value, "text") : wp_keep(value);
    *(wp_value *)into = value;
  }
  return value.kind != WP_MISSING;
}

static const char *wp__start(wp__configured *configured, wp_value request) {
  for (const wp_plugin *const *plugin = wp_plugins; *plugin; plugin++) {
    if (wp_equals(wp__at(request, 0), wp__kind_of(*plugin)) && wp_equals(wp__at(request, 1), (*plugin)->name)) configured->plugin = *plugin;
  }
  const wp_plugin *plugin = configured->plugin;
  if (!plugin) return "the module has no such plugin";
  configured->state = wp_alloc(plugin->state_size);
  for (const wp_option *option = plugin->options; option && option->name; option++) {
    wp_value value = wp_member(wp__at(request, 2), option->name);
    if (value.kind != WP_MISSING && !wp__store(option, value, (char *)configured->state + option->offset)) return wp_error();
  }
  return plugin->configure ? plugin->configure(configured->state) : NULL;
}

// A handle is the address of its wp__configured, in eighths so that it is never negative.
static wp__configured *wp__by_handle(uint32_t handle) {
  return (wp__configured *)((uintptr_t)handle * 8); // NOLINT(performance-no-int-to-ptr)
}

// Without this, the linker would run C++'s global constructors again at every call.
#ifndef WASMPIPE_REACTOR
void __wasm_call_ctors(void);
WP__EXPORT("_initialize") void wp__initialize(void) { __wasm_call_ctors(); }
#endif

WP__EXPORT("wasmpipe_configure") int32_t wp__configure(uint32_t size) {
  wp__configured *configured = (wp__configured *)wp_alloc(sizeof *configured);
  wp__begin(configured, 0);
  wp__is_configuring = true;
  const char *refusal = wp__start(configured, wp__fetch(size));
  wp__is_configuring = false;
  if (refusal) {
    wp__answer_value(wp_string(refusal));
    wp__answer_value(wp__now.blamed_option);
    wp__answer_value(wp__now.blamed_line);
    return -1;
  }
  wp_value members[] = {wp_string("reads"), wp__finish(WP_ARRAY, &wp__now.reads),
                        wp_string("flush"), wp_bool(configured->plugin->flush != NULL),
                        wp_string("threadsafe"), wp_bool(!wp__now.is_stateful),
                        wp_string("state"), wp__now.state_reason, wp_string("share"), wp__now.share,
                        wp_string("failure_tags"), wp__finish(wp__now.tags_failures ? WP_ARRAY : WP_NULL, &wp__now.failure_tags)};
  wp__answer_value(wp_object(members, WP__COUNT(members) / 2));
  return (int32_t)((uintptr_t)configured / 8);
}

static void wp__deliver(const wp__configured *configured, uint32_t count) {
  wp_event *all = (wp_event *)wp_scratch(count * sizeof *all);
  wp__now.pending = (bool *)wp_scratch(count);
  for (uint32_t i = 0; i < count; i++) {
    all[i] = i;
    wp__now.pending[i] = true;
  }
  wp_events events = {all, count};
  configured->plugin->output(configured->state, events);
}

WP__EXPORT("wasmpipe_process") void wp__process(uint32_t handle, uint32_t count, uint32_t size) {
  wp__configured *configured = wp__by_handle(handle);
  const wp_plugin *plugin = configured->plugin;
  wp__begin(configured, count);
  const char *at = wp__fetch(size).data;
  uint32_t values = count * configured->columns;
  wp__now.values = (const char **)wp_scratch(values * sizeof(const char *));
  for (uint32_t i = 0; i < values; i++, at += 4 + (wp__word(at) >> 4)) wp__now.values[i] = at;
  if (plugin->output) wp__deliver(configured, count);
  if (plugin->filter_batch) plugin->filter_batch(configured->state, count);
  for (uint32_t i = 0; plugin->filter && i < count; i++) plugin->filter(configured->state, i);
  wp__send_edits();
}

WP__EXPORT("wasmpipe_flush") void wp__flush(uint32_t handle, uint32_t is_final) {
  wp__begin(wp__by_handle(handle), 0);
  wp__now.configured->plugin->flush(wp__now.configured->state, is_final != 0);
  wp__send_edits();
}

WP__EXPORT("wasmpipe_test") void wp__test(uint32_t handle) {
  wp__begin(wp__by_handle(handle), 0);
  if (wp__now.configured->plugin->test) wp__answer_value(wp__now.configured->plugin->test(wp__now.configured->state));
}

WP__EXPORT("wasmpipe_close") void wp__close(uint32_t handle) {
  wp__begin(wp__by_handle(handle), 0);
  if (wp__now.configured->plugin->close) wp__now.configured->plugin->close(wp__now.configured->state);
}

#endif // WASMPIPE_IMPLEMENTATION

#ifdef __cplusplus
}
#endif

#endif // WASMPIPE_H
