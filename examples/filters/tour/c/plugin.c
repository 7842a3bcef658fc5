// Five plugins that use most of the SDK. ../README.md says what each must do.
#define WASMPIPE_IMPLEMENTATION
#include "../../../../sdk/c/wasmpipe.h"

typedef struct {
  wp_value target, greeting, formula, mode, names, key;
  int64_t count, wait, limit;
  double ratio;
  bool flag;
  wp_column action, value;
  wp_value grok, times, instants, pair;
} tour_state;

static const wp_option options[] = {
    {"target", "field", offsetof(tour_state, target), .required = true},
    {"greeting", "template", offsetof(tour_state, greeting), .default_json = "\"hello %{name}\""},
    {"formula", "expression", offsetof(tour_state, formula), .default_json = "7"},
    {"mode", "string", offsetof(tour_state, mode), .default_json = "\"fast\"", .choices_json = "[\"fast\",\"slow\"]"},
    {"count", "int", offsetof(tour_state, count), .default_json = "3"},
    {"ratio", "number", offsetof(tour_state, ratio), .default_json = "0.5"},
    {"flag", "bool", offsetof(tour_state, flag), .default_json = "true"},
    {"wait", "duration", offsetof(tour_state, wait), .default_json = "\"1s\""},
    {"limit", "size", offsetof(tour_state, limit), .default_json = "\"1KiB\""},
    {"names", "list(string)", offsetof(tour_state, names), .default_json = "[\"a\"]"},
    {"key", "secret", offsetof(tour_state, key), .required = false},
    {0},
};

static wp_value member(wp_value field, const char *name) { return wp_key(field, wp_string(name)); }
static wp_value field(const char *name) { return member(wp_root(), name); }

static const char *configure(void *state) {
  tour_state *t = state;
  if (t->count < 0) return "count must not be negative";
  wp_value format = wp_string("dd.MM.yyyy"), nanoseconds = wp_string("UNIX_NS");
  t->action = wp_read(field("action"));
  t->value = wp_read(field("value"));
  t->grok = wp_grok("%{WORD:verb} %{INT:[took][ms]:int}");
  t->times = wp_time_parser(wp_array(&format, 1), "UTC");
  t->instants = wp_precise_time_parser(wp_array(&nanoseconds, 1), "UTC", 9);
  t->pair = wp_regex("(\\w+)=(\\d+)");
  return t->grok.kind && t->times.kind && t->instants.kind && t->pair.kind ? NULL : wp_error();
}

static void show_options(const tour_state *t, wp_event event) {
  wp_set(event, member(t->target, "greeting"), t->greeting);
  wp_set(event, member(t->target, "mode"), t->mode);
  wp_set(event, member(t->target, "count"), wp_int(t->count));
  wp_set(event, member(t->target, "ratio"), wp_float(t->ratio));
  wp_set(event, member(t->target, "flag"), wp_bool(t->flag));
  wp_set(event, member(t->target, "wait"), wp_int(t->wait / 1000000));
  wp_set(event, member(t->target, "limit"), wp_int(t->limit));
  wp_set(event, member(t->target, "names"), t->names);
}

static void sum_lists(const tour_state *t, wp_event event, wp_value lists) {
  wp_set(event, t->target, wp_object(NULL, 0));
  for (wp_value key, list, item; lists.kind == WP_OBJECT && wp_next(&lists, &key) && wp_next(&lists, &list);) {
    double sum = 0;
    while (wp_next(&list, &item)) sum += wp_to_float(item);
    wp_set(event, wp_key(t->target, key), wp_float(sum));
  }
}

static wp_value in_hex(wp_value bytes) {
  char *digits = wp_scratch(2 * bytes.size);
  for (uint32_t i = 0; i < 2 * bytes.size; i++) digits[i] = "0123456789abcdef"[(uint8_t)bytes.data[i / 2] >> (i % 2 ? 0 : 4) & 15];
  return wp_text(digits, 2 * bytes.size);
}

static void explode(wp_value message) { WP_PANIC(message); }

static void act(const tour_state *t, wp_event event) {
  wp_value action = wp_get(event, t->action), value = wp_get(event, t->value), item, groups[3];
  if (wp_equals(action, "options")) {
    show_options(t, event);
  } else if (wp_equals(action, "compute")) {
    wp_set(event, t->target, t->formula);
  } else if (wp_equals(action, "copy")) {
    wp_set(event, t->target, value);
  } else if (wp_equals(action, "sum")) {
    sum_lists(t, event, value);
  } else if (wp_equals(action, "edit")) {
    wp_rename(event, field("value"), t->target);
    wp_add(event, t->target, wp_string("more"));
    wp_remove(event, field("action"));
    wp_tag(event, "new");
    wp_untag(event, "old");
  } else if (wp_equals(action, "split")) {
    while (wp_next(&value, &item)) wp_set(wp_clone(event), field("value"), item);
    wp_set(wp_emit(event), t->target, wp_string("end"));
    wp_drop(event);
  } else if (wp_equals(action, "find")) {
    wp_set(event, t->target, wp_find(t->pair, value, groups, 3) == WP_OK ? groups[2] : wp_null());
  } else if (wp_equals(action, "digest")) {
    wp_set(event, t->target, in_hex(wp_digest("sha256", t->key, value)));
  } else if (wp_equals(action, "clock")) {
    wp_set(event, t->target, wp_int(wp_now() / 1000000000));
  } else if (wp_equals(action, "read")) {
    item = wp_read_file(value);
    if (item.kind == WP_MISSING) wp_fail(event, wp_error());
    wp_set(event, t->target, item);
  } else if (wp_equals(action, "log")) {
    wp_log(WP_WARN, value);
    wp_count("logged", 2);
  } else if (wp_equals(action, "retry")) {
    wp_count("attempts", 1);
    wp_value reason[] = {wp_string("not yet, "), wp_int(wp_retry_delay(0) / 1000000), wp_text(" ms", sizeof " ms")};
    wp_retry_event(event, wp_join(reason, 3).data);
  } else if (wp_equals(action, "panic")) {
    explode(value);
  } else {
    wp_unmatched(event);
  }
}

static void tour_batch(void *state, uint32_t count) {
  const tour_state *t = state;
  wp_parse_json(field("json"), t->target);
  wp_parse_time(t->times, field("day"), t->target);
  wp_parse_time(t->instants, field("instant"), t->target);
  const uint8_t *statuses = wp_extract(t->grok, field("line"));
  for (wp_event event = 0; event < count; event++) {
    if (statuses[event] == WP_NO_MATCH) wp_tag(event, "no_match");
    act(t, event);
  }
}

static void number(void *seen, wp_event event) { wp_set(event, field("n"), wp_int(++*(int64_t *)seen)); }

static void emit_total(void *seen, bool is_final) {
  if (is_final) wp_set(wp_emit(WP_ALL_EVENTS), field("total"), wp_int(*(int64_t *)seen));
}

static void print_policy(void *state, wp_events events) {
  (void)state;
  if (events.count == 0) return;
  wp_body body = {0};
  for (uint32_t n = 0; n < 8; n++) wp_body_text(&body, wp_join((wp_value[]){wp_int(wp_retry_delay(n) / 1000000), wp_string(" ")}, 2));
  wp_body_text(&body, wp_string(wp_retryable(503) ? "true " : "false "));
  wp_body_text(&body, wp_string(wp_retryable(400) ? "true\n" : "false\n"));
  wp_body_events(&body, events, WP_BY_CODEC);
  wp_body_events(&body, (wp_events){events.at, 1}, WP_UNCLOSED_JSON);
  wp_body_text(&body, wp_string(",\"first\":true}\n"));
  wp_report(events, wp_write_stdout(&body));
}

typedef struct {
  wp_value url;
  wp_sender sender;
} judged_state;

static const wp_option judged_options[] = {{"url", "string", offsetof(judged_state, url), .required = true, .grant = "http"}, {0}};

static wp_verdict judge(wp_response response) {
  if (response.status == 409) return WP_VERDICT_DELIVERED;
  return response.status == 423 ? WP_VERDICT_PARKED : wp_verdict_of(response);
}

static wp_response post(void *state, wp_events part) {
  wp_body body = {0};
  wp_body_array(&body, part);
  return wp_http(&(wp_request){.method = "POST", .url = ((judged_state *)state)->url, .body = &body});
}

static void deliver_judged(void *state, wp_events events) {
  judged_state *j = state;
  j->sender.judge = judge;
  wp_send(&j->sender, events, post, state);
}

typedef struct {
  wp_value bucket, endpoint;
} stored_state;

static const wp_option stored_options[] = {{"bucket", "string", offsetof(stored_state, bucket), .required = true, .grant = "s3_bucket"},
                                           {"endpoint", "string", offsetof(stored_state, endpoint), .grant = "s3_endpoint"},
                                           {0}};

static void store(void *state, wp_events events) {
  wp_value id = wp_batch_id(events);
  if (id.kind == WP_MISSING) {
    wp_report(events, false);
    return;
  }
  wp_value url[] = {wp_string("s3://"), ((stored_state *)state)->bucket, wp_string("/"), id};
  wp_body body = {0};
  for (uint32_t i = 0; i < events.count; i++) {
    wp_body_events(&body, (wp_events){events.at + i, 1}, WP_QUOTED);
    wp_body_events(&body, (wp_events){events.at + i, 1}, WP_AS_VALUE);
  }
  if (wp_http(&(wp_request){.method = "PUT", .url = wp_join(url, 4), .body = &body, .compression = "zstd"}).status == 200) {
    wp_delivered(events);
    wp_report_loss(1, wp_string("one went astray"));
  }
}

static const char *const stored_features[] = {"batch.id", "loss.report", "form.quoted", "http.compression", "grant.s3", NULL};
static const wp_plugin stored = {"stored", "1.0.0", "Stores each batch as an object.", .options = stored_options, .state_size = sizeof(stored_state),
                                 .output = store, .features = stored_features, .buffer_json = "{\"batch_events\":2}"};

static const char *const features[] = {"filter.retry", "option.expression", NULL};
static const wp_plugin tour = {"tour", "1.0.0", "Does what each event's action says.", .threadsafe = true, .options = options,
                               .state_size = sizeof(tour_state), .configure = configure, .filter_batch = tour_batch, .features = features};
static const wp_plugin tally = {"tally", "1.0.0", "Numbers events, and emits their total at the end.", .state_size = sizeof(int64_t),
                                .filter = number, .flush = emit_total};
static const wp_plugin policy = {"policy", "1.0.0", "Prints the retry policy before each batch.", .writes_stdout = true, .output = print_policy};
static const wp_plugin judged = {"judged", "1.0.0", "Posts events to a server whose statuses have meanings of their own.",
                                 .options = judged_options, .state_size = sizeof(judged_state), .output = deliver_judged};

WP_PLUGINS(&tour, &tally, &policy, &judged, &stored);
