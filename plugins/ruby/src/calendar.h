// Dates in the Gregorian calendar, and their text.
#ifndef CALENDAR_H
#define CALENDAR_H

#include "library.h"

enum { SECONDS_PER_DAY = 86400, NANOSECONDS = 1000000000 };

// What clock and calendar show at an instant. Sunday is weekday 0, and 1 January is yearday 1.
typedef struct {
  int64_t epoch, year;
  int32_t month, day, hour, minute, second, nanosecond, weekday, yearday, offset;
  const char *zone;
} civil_time;

static inline int64_t floor_divide(int64_t a, int64_t b) { return a / b - (a % b < 0); }
static inline int64_t floor_modulo(int64_t a, int64_t b) { return a - floor_divide(a, b) * b; }

// Counts days since 1970. A day past the month's end runs on into the next.
int64_t days_of_date(int64_t year, int64_t month, int64_t day);
civil_time civil_time_at(int64_t epoch, int32_t nanosecond, int32_t offset, const char *zone);
// Appends the time as Ruby's strftime writes it.
void append_formatted(mrb_state *mrb, mrb_value text, const char *format, size_t size, const civil_time *time);

#endif
