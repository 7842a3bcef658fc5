// The core of Time. mrblib/time.rb and lib/time.rb build the rest on it.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "calendar.h"
#include "values.h"

// Far enough for any log, and near enough that no sum of seconds overflows.
static const int64_t most_seconds = (int64_t)1 << 52;

// Looking up the local zone takes a call to the host, so it waits until the offset is needed.
typedef enum { PENDING, LOCAL, UTC, FIXED } zone_kind;

typedef struct {
  int64_t seconds;
  int32_t nanoseconds, offset;
  // What a Float had beyond whole nanoseconds, so that it comes back unchanged.
  double rest;
  zone_kind kind;
  bool is_summer;
  char zone[8];
} instant;

static const mrb_data_type time_type = {"Time", mrb_free};

static instant *instant_of(mrb_state *mrb, mrb_value value) { return mrb_data_get_ptr(mrb, value, &time_type); }

static bool is_time(mrb_value value) { return mrb_data_p(value) && DATA_TYPE(value) == &time_type; }

static mrb_value store(mrb_state *mrb, mrb_value self, instant time) {
  if (!DATA_PTR(self)) mrb_data_init(self, mrb_malloc(mrb, sizeof time), &time_type);
  *instant_of(mrb, self) = time;
  return self;
}

static mrb_value new_time(mrb_state *mrb, struct RClass *class, instant time) {
  return store(mrb, mrb_obj_value(mrb_data_object_alloc(mrb, class, NULL, NULL)), time);
}

static void advance(mrb_state *mrb, instant *time, int64_t seconds, int64_t nanoseconds) {
  bool fits = seconds < most_seconds && seconds > -most_seconds;
  int64_t within = time->nanoseconds + floor_modulo(nanoseconds, NANOSECONDS);
  if (fits) time->seconds += seconds + floor_divide(nanoseconds, NANOSECONDS) + within / NANOSECONDS;
  if (!fits || time->seconds > most_seconds || time->seconds < -most_seconds) mrb_raise(mrb, E_RANGE_ERROR, "out of Time range");
  time->nanoseconds = (int32_t)(within % NANOSECONDS);
  if (time->kind == LOCAL) time->kind = PENDING;
}

static void advance_by(mrb_state *mrb, instant *time, mrb_value amount, int sign) {
  if (mrb_integer_p(amount) && mrb_integer(amount) != INT64_MIN) {
    advance(mrb, time, sign * mrb_integer(amount), 0);
  } else if (mrb_type(amount) == MRB_TT_RATIONAL) {
    int64_t above = mrb_as_int(mrb, mrb_funcall_id(mrb, amount, MRB_SYM(numerator), 0));
    int64_t below = mrb_as_int(mrb, mrb_funcall_id(mrb, amount, MRB_SYM(denominator), 0));
    __int128 part = (__int128)floor_modulo(above, below) * NANOSECONDS / below;
    advance(mrb, time, sign * floor_divide(above, below), sign * (int64_t)part);
  } else if (mrb_obj_is_kind_of(mrb, amount, mrb_class_get_id(mrb, MRB_SYM(Numeric)))) {
    double seconds = sign * mrb_as_float(mrb, amount), whole = floor(seconds);
    if (!(fabs(seconds) < (double)most_seconds)) mrb_raise(mrb, E_RANGE_ERROR, "out of Time range");
    double nanoseconds = floor((seconds - whole) * NANOSECONDS);
    double rest = time->rest + fma(seconds - whole, NANOSECONDS, -nanoseconds);
    time->rest = rest - floor(rest);
    advance(mrb, time, (int64_t)whole, (int64_t)(nanoseconds + floor(rest)));
  } else {
    mrb_raisef(mrb, E_TYPE_ERROR, "can't convert %Y into an exact number", amount);
  }
}

static void look_up_zone(mrb_state *mrb, instant *time, const char *zone) {
  wp_mark mark = wp_scratch_mark();
  wp_value request[] = {wp_string(zone), wp_int(time->seconds)};
  wp_value reply = wp_call("zone.offset", request, 2), offset, name, is_summer;
  if (reply.kind == WP_MISSING) mrb_raise(mrb, E_ARGUMENT_ERROR, wp_error());
  wp_next(&reply, &offset);
  wp_next(&reply, &name);
  wp_next(&reply, &is_summer);
  time->offset = (int32_t)wp_to_int(offset);
  time->is_summer = is_summer.kind == WP_TRUE;
  (void)snprintf(time->zone, sizeof time->zone, "%.*s", (int)name.size, name.data);
  wp_scratch_release(mark);
}

static const instant *zoned(mrb_state *mrb, mrb_value self) {
  instant *time = instant_of(mrb, self);
  if (time->kind == PENDING) {
    look_up_zone(mrb, time, "");
    time->kind = LOCAL;
  }
  return time;
}

static civil_time civil(mrb_state *mrb, mrb_value self) {
  const instant *time = zoned(mrb, self);
  return civil_time_at(time->seconds, time->nanoseconds, time->offset, time->kind == UTC ? "UTC" : time->zone);
}

// The zone is nil for the local one, true for UTC, an offset in seconds, or an IANA id, whose present offset then stays.
static mrb_value time_set_zone(mrb_state *mrb, mrb_value self) {
  mrb_value zone = mrb_get_arg1(mrb);
  instant *time = instant_of(mrb, self);
  instant moved = {.seconds = time->seconds, .nanoseconds = time->nanoseconds, .rest = time->rest, .kind = FIXED};
  if (mrb_nil_p(zone) || mrb_true_p(zone)) {
    moved.kind = mrb_nil_p(zone) ? PENDING : UTC;
  } else if (mrb_string_p(zone)) {
    look_up_zone(mrb, &moved, mrb_string_cstr(mrb, zone));
  } else {
    mrb_int offset = mrb_as_int(mrb, zone);
    if (offset <= -SECONDS_PER_DAY || offset >= SECONDS_PER_DAY) mrb_raise(mrb, E_ARGUMENT_ERROR, "utc_offset out of range");
    moved.offset = (int32_t)offset;
  }
  *time = moved;
  return self;
}

static mrb_value time_now(mrb_state *mrb, mrb_value class) {
  if (mrb->c->ci->n || mrb->c->ci->nk) {
    mrb_value options = mrb_hash_new(mrb);
    mrb_get_args(mrb, "|H", &options);
    return mrb_funcall_id(mrb, class, MRB_SYM(__now_with), 1, options);
  }
  instant time = {0};
  wp_mark mark = wp_scratch_mark();
  advance(mrb, &time, 0, wp_now());
  wp_scratch_release(mark);
  return new_time(mrb, mrb_class_ptr(class), time);
}

static mrb_value time_at(mrb_state *mrb, mrb_value class) {
  mrb_value seconds;
  mrb_int nanoseconds;
  mrb_get_args(mrb, "oi", &seconds, &nanoseconds);
  instant time = is_time(seconds) ? *instant_of(mrb, seconds) : (instant){0};
  if (!is_time(seconds)) advance_by(mrb, &time, seconds, 1);
  advance(mrb, &time, 0, nanoseconds);
  return new_time(mrb, mrb_class_ptr(class), time);
}

static mrb_value time_days(mrb_state *mrb, mrb_value class) {
  (void)class;
  enum { MOST_YEARS = 100000000 };
  mrb_int year, month, day;
  mrb_get_args(mrb, "iii", &year, &month, &day);
  if (month < 1 || month > 12) mrb_raise(mrb, E_ARGUMENT_ERROR, "mon out of range");
  if (year > MOST_YEARS || year < -MOST_YEARS || day < 1 || day > 31) mrb_raise(mrb, E_ARGUMENT_ERROR, "argument out of range");
  return mrb_int_value(mrb, days_of_date(year, month, day));
}

static int32_t read_digits(const char *text, int count) {
  int32_t number = 0;
  for (int i = 0; i < count; i++) number = number * 10 + text[i] - '0';
  return number;
}

// Reads the form that @timestamp has, and gives nil for any other.
static mrb_value time_read_utc(mrb_state *mrb, mrb_value class) {
  static const char form[] = "0000-00-00T00:00:00.000000000";
  enum { POINT = 19 };
  const char *text;
  mrb_int size;
  mrb_get_args(mrb, "s", &text, &size);
  mrb_int last = size - 1;
  if (last < POINT || last == POINT + 1 || size > (mrb_int)sizeof form || text[last] != 'Z') return mrb_nil_value();
  char padded[sizeof form];
  memcpy(padded, form, sizeof form);
  memcpy(padded, text, (size_t)last);
  for (mrb_int i = 0; i < last; i++) {
    if (form[i] == '0' ? !ISDIGIT(text[i]) : text[i] != form[i]) return mrb_nil_value();
  }
  int64_t month = read_digits(text + 5, 2), day = read_digits(text + 8, 2);
  int64_t hour = read_digits(text + 11, 2), minute = read_digits(text + 14, 2), second = read_digits(text + 17, 2);
  if (month < 1 || month > 12 || day < 1 || day > 31 || hour > 23 || minute > 59 || second > 59) return mrb_nil_value();
  int64_t seconds = days_of_date(read_digits(text, 4), month, day) * SECONDS_PER_DAY + hour * 3600 + minute * 60 + second;
  return new_time(mrb, mrb_class_ptr(class), (instant){.seconds = seconds, .nanoseconds = read_digits(padded + POINT + 1, 9), .kind = UTC});
}

static mrb_value time_copy(mrb_state *mrb, mrb_value self) { return store(mrb, self, *instant_of(mrb, mrb_get_arg1(mrb))); }

static mrb_value shifted(mrb_state *mrb, mrb_value self, int sign) {
  instant time = *instant_of(mrb, self);
  advance_by(mrb, &time, mrb_get_arg1(mrb), sign);
  return new_time(mrb, mrb_obj_class(mrb, self), time);
}

// Dividing once, where the nanoseconds fit a double, gives the nearest Float.
static double seconds_between(const instant *start, const instant *end) {
  double seconds = (double)(end->seconds - start->seconds), nanoseconds = end->nanoseconds - start->nanoseconds + (end->rest - start->rest);
  return fabs(seconds) * NANOSECONDS < 0x1p53 ? (seconds * NANOSECONDS + nanoseconds) / NANOSECONDS : seconds + nanoseconds / NANOSECONDS;
}

static mrb_value time_plus(mrb_state *mrb, mrb_value self) { return shifted(mrb, self, 1); }

static mrb_value time_minus(mrb_state *mrb, mrb_value self) {
  mrb_value other = mrb_get_arg1(mrb);
  return is_time(other) ? mrb_float_value(mrb, seconds_between(instant_of(mrb, other), instant_of(mrb, self))) : shifted(mrb, self, -1);
}

static mrb_value time_compare(mrb_state *mrb, mrb_value self) {
  mrb_value other = mrb_get_arg1(mrb);
  if (!is_time(other)) return mrb_nil_value();
  double later = seconds_between(instant_of(mrb, other), instant_of(mrb, self));
  return mrb_fixnum_value((later > 0) - (later < 0));
}

static mrb_value time_strftime(mrb_state *mrb, mrb_value self) {
  const char *format;
  mrb_int size;
  mrb_get_args(mrb, "s", &format, &size);
  civil_time time = civil(mrb, self);
  mrb_value text = mrb_str_new_capa(mrb, 40);
  append_formatted(mrb, text, format, (size_t)size, &time);
  return text;
}

static mrb_value time_to_f(mrb_state *mrb, mrb_value self) { return mrb_float_value(mrb, seconds_between(&(instant){0}, instant_of(mrb, self))); }
static mrb_value time_to_i(mrb_state *mrb, mrb_value self) { return mrb_int_value(mrb, instant_of(mrb, self)->seconds); }
static mrb_value time_nsec(mrb_state *mrb, mrb_value self) { return mrb_int_value(mrb, instant_of(mrb, self)->nanoseconds); }
static mrb_value time_is_utc(mrb_state *mrb, mrb_value self) { return mrb_bool_value(instant_of(mrb, self)->kind == UTC); }
static mrb_value time_is_summer(mrb_state *mrb, mrb_value self) { return mrb_bool_value(zoned(mrb, self)->is_summer); }
static mrb_value time_offset(mrb_state *mrb, mrb_value self) { return mrb_int_value(mrb, zoned(mrb, self)->offset); }
static mrb_value time_year(mrb_state *mrb, mrb_value self) { return mrb_int_value(mrb, civil(mrb, self).year); }
static mrb_value time_month(mrb_state *mrb, mrb_value self) { return mrb_int_value(mrb, civil(mrb, self).month); }
static mrb_value time_day(mrb_state *mrb, mrb_value self) { return mrb_int_value(mrb, civil(mrb, self).day); }
static mrb_value time_hour(mrb_state *mrb, mrb_value self) { return mrb_int_value(mrb, civil(mrb, self).hour); }
static mrb_value time_minute(mrb_state *mrb, mrb_value self) { return mrb_int_value(mrb, civil(mrb, self).minute); }
static mrb_value time_second(mrb_state *mrb, mrb_value self) { return mrb_int_value(mrb, civil(mrb, self).second); }
static mrb_value time_weekday(mrb_state *mrb, mrb_value self) { return mrb_int_value(mrb, civil(mrb, self).weekday); }
static mrb_value time_yearday(mrb_state *mrb, mrb_value self) { return mrb_int_value(mrb, civil(mrb, self).yearday); }

static mrb_value time_zone(mrb_state *mrb, mrb_value self) {
  const char *zone = civil(mrb, self).zone;
  return *zone ? mrb_str_new_cstr(mrb, zone) : mrb_nil_value();
}

void define_time(mrb_state *mrb) {
  static const struct {
    const char *name;
    mrb_func_t read;
  } readers[] = {
    {"to_f", time_to_f},   {"to_i", time_to_i},     {"nsec", time_nsec},     {"utc?", time_is_utc},  {"dst?", time_is_summer},
    {"year", time_year},   {"month", time_month},   {"day", time_day},       {"hour", time_hour},    {"min", time_minute},
    {"sec", time_second},  {"wday", time_weekday},  {"yday", time_yearday},  {"zone", time_zone},    {"utc_offset", time_offset},
  };
  struct RClass *class = mrb_define_class(mrb, "Time", mrb->object_class);
  MRB_SET_INSTANCE_TT(class, MRB_TT_CDATA);
  for (size_t i = 0; i < sizeof readers / sizeof *readers; i++) mrb_define_method(mrb, class, readers[i].name, readers[i].read, MRB_ARGS_NONE());
  mrb_define_class_method(mrb, class, "now", time_now, MRB_ARGS_OPT(1));
  mrb_define_class_method(mrb, class, "__at", time_at, MRB_ARGS_REQ(2));
  mrb_define_class_method(mrb, class, "__days", time_days, MRB_ARGS_REQ(3));
  mrb_define_class_method(mrb, class, "__read_utc", time_read_utc, MRB_ARGS_REQ(1));
  mrb_define_method(mrb, class, "__set_zone", time_set_zone, MRB_ARGS_REQ(1));
  mrb_define_method(mrb, class, "initialize_copy", time_copy, MRB_ARGS_REQ(1));
  mrb_define_method(mrb, class, "+", time_plus, MRB_ARGS_REQ(1));
  mrb_define_method(mrb, class, "-", time_minus, MRB_ARGS_REQ(1));
  mrb_define_method(mrb, class, "<=>", time_compare, MRB_ARGS_REQ(1));
  mrb_define_method(mrb, class, "strftime", time_strftime, MRB_ARGS_REQ(1));
}
