#include "csv_convert.h"

#include <math.h>
#include <stdlib.h>

#include "letters.h"

// Unicode's White_Space.
INLINE bool is_space(uint32_t c) {
  if (c < ASCII) return c == ' ' || (c >= '\t' && c <= '\r');
  return c == 0x85 || c == 0xA0 || c == 0x1680 || (c >= 0x2000 && c <= 0x200A) || c == 0x2028 || c == 0x2029 || c == 0x202F ||
         c == 0x205F || c == 0x3000;
}

INLINE wp_value trimmed(wp_value text) {
  const char *start = text.data, *end = end_of(text);
  while (start < end) {
    rune r = first_rune(start, end);
    if (!is_space(r.code)) break;
    start += r.size;
  }
  while (start < end) {
    rune r = last_rune(start, end);
    if (!is_space(r.code)) break;
    end -= r.size;
  }
  return between(start, end);
}

INLINE bool is_digit(char c) { return c >= '0' && c <= '9'; }

// It is beyond any base for what is no digit.
INLINE uint32_t digit_of(char c) { return is_digit(c) ? (uint32_t)c - '0' : (c | 0x20) >= 'a' ? (uint32_t)(c | 0x20) - 'a' + 10 : UINT32_MAX; }

INLINE const char *after_sign(wp_value text) { return text.data + (text.size > 0 && (*text.data == '-' || *text.data == '+')); }

INLINE wp_value eight_bytes(wp_kind kind, const void *bytes) { return (wp_value){kind, 8, memcpy(wp_scratch(8 + VECTOR), bytes, 8)}; }

// Spells a decimal that is too large for 64 bits.
static wp_value as_large_integer(wp_value cell, wp_value text) {
  const char *digits = after_sign(text), *end = end_of(text);
  for (const char *at = digits; at < end; at++) {
    if (!is_digit(*at)) return cell;
  }
  while (*digits == '0') digits++;
  buffer number = {0};
  if (*text.data == '-') append_byte(&number, '-');
  append_padded(&number, between(digits, end));
  return contents(&number, WP_NUMBER);
}

// As in Ruby, 0x1F is hexadecimal, 017 is octal and 1_000 is a thousand.
wp_value as_integer(wp_value cell) {
  wp_value text = trimmed(cell);
  const char *at = after_sign(text), *end = end_of(text);
  if (at == end || !is_digit(*at)) return cell;
  uint32_t base = 10;
  if (*at == '0') {
    int letter = end - at > 2 ? at[1] | 0x20 : 0;
    base = letter == 'x' ? 16 : letter == 'b' ? 2 : 8;
    if (letter == 'x' || letter == 'b' || letter == 'o') at += 2;
  }
  const uint64_t most_to_shift = base == 10 ? UINT64_MAX / 10 : UINT64_MAX / base;
  uint64_t n = 0;
  for (; at < end; at++) {
    if (*at == '_' && at + 1 < end) at++;
    uint32_t digit = digit_of(*at);
    if (digit >= base) return cell;
    if (n > most_to_shift || __builtin_add_overflow(n * base, digit, &n)) return as_large_integer(cell, text);
  }
  bool is_negative = *text.data == '-';
  if (n > (uint64_t)INT64_MAX + is_negative) return as_large_integer(cell, text);
  if (is_negative) n = -n;
  return eight_bytes(WP_INT, &n);
}

// Reads up to 19 digits with at most a point among them, exactly. strtod works in 128-bit floats, which are slow here.
INLINE bool read_plain_float(const char *at, const char *end, double *result) {
  enum { MOST_DIGITS = 19, EXACT_BITS = 53 };
  uint64_t whole = 0, scale = 1;
  int digits = 0;
  for (bool in_fraction = false; at < end; at++) {
    if (*at == '.' && !in_fraction) {
      in_fraction = true;
      continue;
    }
    if (!is_digit(*at) || digits == MOST_DIGITS) return false;
    digits++;
    whole = 10 * whole + (*at - '0');
    if (in_fraction) scale *= 10;
  }
  if (whole >> EXACT_BITS == 0) {
    *result = (double)whole / (double)scale;
    return digits > 0;
  }
  // The quotient has more bits than a double, and its lowest shows a remainder, so it is rounded only once.
  int shift = 64 + __builtin_clzll(whole);
  unsigned __int128 scaled = (unsigned __int128)whole << shift, quotient = scaled / scale;
  *result = ldexp((double)(quotient | (quotient * scale != scaled)), -shift);
  return true;
}

static bool read_any_float(wp_value text, double *result) {
  buffer bare = {0};
  for (uint32_t i = 0; i < text.size; i++) {
    if (text.data[i] != '_') append_byte(&bare, text.data[i]);
  }
  append_byte(&bare, '\0');
  char *end;
  *result = strtod(bare.data, &end);
  bool lacks_exponent = strpbrk(bare.data, "xX") && !strpbrk(bare.data, "pP");
  return end == bare.data + bare.size - 1 && isfinite(*result) && !lacks_exponent;
}

wp_value as_float(wp_value cell) {
  wp_value text = trimmed(cell);
  if (text.size == 0 || *text.data == '_' || end_of(text)[-1] == '_' || end_of(text)[-1] == '.') return cell;
  double n;
  if (read_plain_float(after_sign(text), end_of(text), &n)) {
    if (*text.data == '-') n = -n;
  } else if (!read_any_float(text, &n)) {
    return cell;
  }
  return eight_bytes(WP_FLOAT, &n);
}

wp_value as_boolean(wp_value cell) {
  wp_value text = in_lower_case(trimmed(cell));
  if (is_same(text, TEXT("true"))) return wp_bool(true);
  return is_same(text, TEXT("false")) ? wp_bool(false) : text;
}

static wp_value time_parser(wp_value standard, wp_value day, wp_value zone) {
  const wp_value weekdays[] = {TEXT(""), TEXT("EEE "), TEXT("EEE, ")}, years[] = {TEXT(" yyyy"), TEXT(", yyyy")};
  wp_value formats[1 + COUNT(weekdays) * COUNT(years)] = {standard}, parser = {0};
  for (size_t i = 1; i < COUNT(formats); i++) formats[i] = JOIN(weekdays[(i - 1) / COUNT(years)], day, years[(i - 1) % COUNT(years)]);
  wp_value reply = CALL("time.compile", wp_array(formats, COUNT(formats)), TEXT("en"), zone);
  wp_next(&reply, &parser);
  return parser;
}

wp_value date_parser(void) { return time_parser(TEXT("yyyy-MM-dd"), TEXT("MMM d"), TEXT("")); }
wp_value date_time_parser(void) { return time_parser(TEXT("ISO8601"), TEXT("MMM d HH:mm:ss"), TEXT("UTC")); }

void parse_time(wp_value parser, wp_event event, wp_value field, wp_value cell) {
  // ISO 8601 would also take a bare number for a year or a date.
  if (cell.size < TEXT("2006-01-02").size || (cell.data[4] != '-' && (uint8_t)cell.data[0] <= '9')) return;
  wp_value events = {WP_BYTES, sizeof event, (const char *)&event};
  if (CALL("time.parse", events, cell, field, parser).kind == WP_MISSING) WP_PANIC(wp_string(wp_error()));
}
