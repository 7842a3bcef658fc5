#include "calendar.h"

#include <stdio.h>
#include <string.h>

enum { MOST_WIDTH = 1024 };

static const char *const months[] = {"January", "February", "March",     "April",   "May",      "June",
                                     "July",    "August",   "September", "October", "November", "December"};
static const char *const weekdays[] = {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};

int64_t days_of_date(int64_t year, int64_t month, int64_t day) {
  static const int before_month[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
  enum { LEAP_DAYS_BEFORE_1970 = 477 };
  int64_t last_february = month > 2 ? year : year - 1;
  int64_t leap_days = floor_divide(last_february, 4) - floor_divide(last_february, 100) + floor_divide(last_february, 400);
  return (year - 1970) * 365 + leap_days - LEAP_DAYS_BEFORE_1970 + before_month[month - 1] + day - 1;
}

civil_time civil_time_at(int64_t epoch, int32_t nanosecond, int32_t offset, const char *zone) {
  enum { DAYS_IN_400_YEARS = 146097, THURSDAY = 4 };
  int64_t days = floor_divide(epoch + offset, SECONDS_PER_DAY);
  int32_t second = (int32_t)floor_modulo(epoch + offset, SECONDS_PER_DAY);
  int64_t year = 1971 + floor_divide(days * 400, DAYS_IN_400_YEARS);
  while (days_of_date(year, 1, 1) > days) year--;
  int32_t yearday = (int32_t)(days - days_of_date(year, 1, 1)) + 1, month = yearday / 32 + 1;
  if (month < 12 && days_of_date(year, month + 1, 1) <= days) month++;
  return (civil_time){
    .epoch = epoch, .year = year, .month = month, .day = (int32_t)(days - days_of_date(year, month, 1)) + 1,
    .hour = second / 3600, .minute = second / 60 % 60, .second = second % 60, .nanosecond = nanosecond,
    .weekday = (int32_t)floor_modulo(days + THURSDAY, 7), .yearday = yearday, .offset = offset, .zone = zone,
  };
}

// What stands between a percent sign and its letter. Padding is '-', '0', '_' or none.
typedef struct {
  char padding;
  bool is_upper, is_swapped;
  int width, colons;
} modifiers;

static void append_padding(mrb_state *mrb, mrb_value text, char padding, ptrdiff_t count) {
  for (; count > 0 && padding != '-'; count--) mrb_str_cat(mrb, text, padding == '0' ? "0" : " ", 1);
}

static void append_number(mrb_state *mrb, mrb_value text, modifiers given, int64_t number, int width, char padding) {
  char digits[24], *end = digits + sizeof digits, *start = end;
  uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
  do {
    *--start = (char)('0' + rest % 10);
    rest /= 10;
  } while (rest);
  if (given.padding) padding = given.padding;
  if (number < 0 && padding == '0') mrb_str_cat_lit(mrb, text, "-");
  append_padding(mrb, text, padding, (given.width ? given.width : width) - (end - start) - (number < 0));
  if (number < 0 && padding != '0') mrb_str_cat_lit(mrb, text, "-");
  mrb_str_cat(mrb, text, start, (size_t)(end - start));
}

static void append_word(mrb_state *mrb, mrb_value text, modifiers given, const char *word, size_t size) {
  append_padding(mrb, text, given.padding, given.width - (ptrdiff_t)size);
  bool goes_down = given.is_swapped && size > 1 && ISUPPER(word[1]);
  for (size_t i = 0; i < size; i++) {
    char letter = (char)(goes_down ? TOLOWER(word[i]) : given.is_upper || given.is_swapped ? TOUPPER(word[i]) : word[i]);
    mrb_str_cat(mrb, text, &letter, 1);
  }
}

static void append_fraction(mrb_state *mrb, mrb_value text, int32_t nanosecond, int width) {
  for (int32_t unit = NANOSECONDS / 10; width > 0; width--, unit /= 10) {
    char digit = (char)('0' + (unit ? nanosecond / unit % 10 : 0));
    mrb_str_cat(mrb, text, &digit, 1);
  }
}

static void append_offset(mrb_state *mrb, mrb_value text, int32_t offset, int colons) {
  char written[24];
  int32_t size = offset < 0 ? -offset : offset;
  (void)snprintf(written, sizeof written, "%c%02d%s%02d:%02d", offset < 0 ? '-' : '+', size / 3600, colons ? ":" : "", size / 60 % 60, size % 60);
  mrb_str_cat(mrb, text, written, colons == 0 ? 5 : colons == 1 ? 6 : 9);
}

static const char *shorthand(char letter) {
  switch (letter) {
  case 'c': return "%a %b %e %H:%M:%S %Y";
  case 'D': case 'x': return "%m/%d/%y";
  case 'F': return "%Y-%m-%d";
  case 'T': case 'X': return "%H:%M:%S";
  case 'R': return "%H:%M";
  case 'r': return "%I:%M:%S %p";
  case 'v': return "%e-%^b-%Y";
  default: return NULL;
  }
}

// An ISO week belongs to the year that its Thursday is in.
static civil_time thursday_of(const civil_time *time) {
  return civil_time_at(time->epoch + (int64_t)(3 - (time->weekday + 6) % 7) * SECONDS_PER_DAY, 0, time->offset, "");
}

static bool append_directive(mrb_state *mrb, mrb_value text, char letter, modifiers given, const civil_time *time) {
  const char *month = months[time->month - 1], *weekday = weekdays[time->weekday];
  switch (letter) {
  case 'Y': append_number(mrb, text, given, time->year, time->year < 0 ? 5 : 4, '0'); break;
  case 'C': append_number(mrb, text, given, floor_divide(time->year, 100), 2, '0'); break;
  case 'y': append_number(mrb, text, given, floor_modulo(time->year, 100), 2, '0'); break;
  case 'm': append_number(mrb, text, given, time->month, 2, '0'); break;
  case 'd': append_number(mrb, text, given, time->day, 2, '0'); break;
  case 'e': append_number(mrb, text, given, time->day, 2, '_'); break;
  case 'j': append_number(mrb, text, given, time->yearday, 3, '0'); break;
  case 'H': append_number(mrb, text, given, time->hour, 2, '0'); break;
  case 'k': append_number(mrb, text, given, time->hour, 2, '_'); break;
  case 'I': append_number(mrb, text, given, (time->hour + 11) % 12 + 1, 2, '0'); break;
  case 'l': append_number(mrb, text, given, (time->hour + 11) % 12 + 1, 2, '_'); break;
  case 'M': append_number(mrb, text, given, time->minute, 2, '0'); break;
  case 'S': append_number(mrb, text, given, time->second, 2, '0'); break;
  case 's': append_number(mrb, text, given, time->epoch, 1, '0'); break;
  case 'u': append_number(mrb, text, given, time->weekday ? time->weekday : 7, 1, '0'); break;
  case 'w': append_number(mrb, text, given, time->weekday, 1, '0'); break;
  case 'U': append_number(mrb, text, given, (time->yearday + 6 - time->weekday) / 7, 2, '0'); break;
  case 'W': append_number(mrb, text, given, (time->yearday + 6 - (time->weekday + 6) % 7) / 7, 2, '0'); break;
  case 'V': append_number(mrb, text, given, (thursday_of(time).yearday + 6) / 7, 2, '0'); break;
  case 'G': append_number(mrb, text, given, thursday_of(time).year, 4, '0'); break;
  case 'g': append_number(mrb, text, given, floor_modulo(thursday_of(time).year, 100), 2, '0'); break;
  case 'L': append_fraction(mrb, text, time->nanosecond, given.width ? given.width : 3); break;
  case 'N': append_fraction(mrb, text, time->nanosecond, given.width ? given.width : 9); break;
  case 'B': append_word(mrb, text, given, month, strlen(month)); break;
  case 'b': case 'h': append_word(mrb, text, given, month, 3); break;
  case 'A': append_word(mrb, text, given, weekday, strlen(weekday)); break;
  case 'a': append_word(mrb, text, given, weekday, 3); break;
  case 'p': append_word(mrb, text, given, time->hour < 12 ? "AM" : "PM", 2); break;
  case 'P': append_word(mrb, text, given, time->hour < 12 ? "am" : "pm", 2); break;
  case 'Z': append_word(mrb, text, given, time->zone, strlen(time->zone)); break;
  case 'z': append_offset(mrb, text, time->offset, given.colons); break;
  case 'n': append_word(mrb, text, given, "\n", 1); break;
  case 't': append_word(mrb, text, given, "\t", 1); break;
  case '%': append_word(mrb, text, given, "%", 1); break;
  default: {
    const char *format = shorthand(letter);
    if (!format) return false;
    mrb_value part = mrb_str_new_capa(mrb, 32);
    append_formatted(mrb, part, format, strlen(format), time);
    append_word(mrb, text, given, RSTRING_PTR(part), (size_t)RSTRING_LEN(part));
  }
  }
  return true;
}

static const char *read_modifiers(const char *at, const char *end, modifiers *given) {
  for (; at < end && *at && strchr("-0_^#", *at); at++) {
    given->is_upper |= *at == '^';
    given->is_swapped |= *at == '#';
    if (*at != '^' && *at != '#') given->padding = *at;
  }
  for (; at < end && ISDIGIT(*at) && given->width < MOST_WIDTH; at++) given->width = given->width * 10 + *at - '0';
  for (; at < end && *at == ':'; at++) given->colons++;
  return at;
}

void append_formatted(mrb_state *mrb, mrb_value text, const char *format, size_t size, const civil_time *time) {
  for (const char *at = format, *end = format + size; at < end; at++) {
    modifiers given = {0};
    const char *letter = *at == '%' ? read_modifiers(at + 1, end, &given) : end;
    if (letter < end && append_directive(mrb, text, *letter, given, time)) {
      at = letter;
    } else {
      mrb_str_cat(mrb, text, at, 1);
    }
  }
}
