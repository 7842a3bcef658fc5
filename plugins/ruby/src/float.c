// Floats that are read, written and rounded exactly. The C library's conversions are slow in WASM, so short numbers avoid them.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "library.h"

// A double holds any 15 digits, and these powers of ten, exactly. 17 digits tell any two doubles apart.
enum { SAFE_DIGITS = 15, MOST_DIGITS = 17, POWERS = 23 };
static const double powers[POWERS] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                      1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

// A uint64_t holds any 19 digits.
enum { WORD_DIGITS = 19 };

// Returns whole / 10^decimals, correctly rounded, for fewer than WORD_DIGITS decimals.
static double divide_exactly(uint64_t whole, size_t decimals) {
  if (whole < 1ULL << 53) return (double)whole / powers[decimals];
  // 10^n is 5^n * 2^n. The divisor has at most 42 bits, so the long division can take 21 bits at a time.
  uint64_t divisor = 1;
  for (size_t i = 0; i < decimals; i++) divisor *= 5;
  uint64_t quotient = whole / divisor, remainder = whole % divisor;
  int shift = (int)decimals;
  while (quotient < 1ULL << 61) {
    int room = __builtin_clzll(quotient) - 1, step = room < 21 ? room : 21;
    quotient = quotient << step | (remainder << step) / divisor;
    remainder = (remainder << step) % divisor;
    shift += step;
  }
  // The last bit is far below those that are kept, and only breaks a tie.
  return ldexp((double)(quotient | (remainder != 0)), -shift);
}

double read_decimal(mrb_state *mrb, const char *text, size_t size) {
  uint64_t whole = 0;
  size_t decimals = 0, at = *text == '-' || *text == '+';
  bool is_short = size - at <= WORD_DIGITS;
  for (; is_short && at < size && (ISDIGIT(text[at]) || text[at] == '.'); at++) {
    if (text[at] == '.') {
      decimals = size - at - 1;
    } else {
      whole = whole * 10 + (uint64_t)(text[at] - '0');
    }
  }
  if (at == size) return (*text == '-' ? -1 : 1) * divide_exactly(whole, decimals);
  return strtod(mrb_string_cstr(mrb, mrb_str_new(mrb, text, (mrb_int)size)), NULL);
}

// Writes the fewest digits that read back as the positive number, and returns how many of them are before the point.
static int shortest_digits(double number, char digits[static 32]) {
  for (int decimals = 0; decimals < POWERS && number * powers[decimals] < powers[SAFE_DIGITS]; decimals++) {
    double scaled = rint(number * powers[decimals]);
    if (scaled / powers[decimals] == number) return snprintf(digits, 32, "%lld", (long long)scaled) - decimals;
  }
  for (int count = isnormal(number) ? SAFE_DIGITS : 1; count <= MOST_DIGITS; count++) {
    (void)snprintf(digits, 32, "%#.*e", count - 1, number);
    if (count == MOST_DIGITS || strtod(digits, NULL) == number) break;
  }
  char *exponent = strchr(digits, 'e');
  int point = (int)strtol(exponent + 1, NULL, 10) + 1;
  *exponent = '\0';
  memmove(digits + 1, digits + 2, (size_t)(exponent - digits - 1));
  return point;
}

mrb_value float_text(mrb_state *mrb, double number) {
  if (isnan(number)) return mrb_str_new_lit(mrb, "NaN");
  mrb_value text = mrb_str_new_cstr(mrb, signbit(number) ? "-" : "");
  if (isinf(number)) return mrb_str_cat_lit(mrb, text, "Infinity");
  char digits[32];
  int point = shortest_digits(fabs(number), digits), count = (int)strlen(digits);
  while (count > 1 && digits[count - 1] == '0') count--;
  bool has_exponent = point < -3 || (point > SAFE_DIGITS && point >= count);
  int before = has_exponent ? 1 : point;
  for (int i = before > 0 ? 0 : before - 1; i < count || i <= before; i++) {
    if (i == before) mrb_str_cat_lit(mrb, text, ".");
    mrb_str_cat(mrb, text, i >= 0 && i < count ? digits + i : "0", 1);
  }
  if (has_exponent) mrb_str_cat(mrb, text, digits, (size_t)snprintf(digits, sizeof digits, "e%+03d", point - 1));
  return text;
}

static mrb_value float_to_s(mrb_state *mrb, mrb_value self) { return float_text(mrb, mrb_float(self)); }

// Copies digits, which single underscores may separate.
static const char *copy_digits(mrb_state *mrb, mrb_value number, const char *at, const char *end) {
  while (at < end && ISDIGIT(*at)) {
    const char *start = at;
    while (at < end && ISDIGIT(*at)) at++;
    mrb_str_cat(mrb, number, start, (size_t)(at - start));
    if (end - at > 1 && *at == '_' && ISDIGIT(at[1])) at++;
  }
  return at;
}

// Copies a mark such as "." or "e-" with its digits, if any follow.
static const char *copy_part(mrb_state *mrb, mrb_value number, const char *at, ptrdiff_t mark, const char *end) {
  if (end - at <= mark || !ISDIGIT(at[mark])) return at;
  mrb_str_cat(mrb, number, at, (size_t)mark);
  return copy_digits(mrb, number, at + mark, end);
}

static mrb_value string_to_f(mrb_state *mrb, mrb_value self) {
  const char *at = RSTRING_PTR(self), *end = RSTRING_END(self);
  mrb_value number = mrb_str_new(mrb, NULL, 0);
  while (at < end && ISSPACE(*at)) at++;
  if (at < end && (*at == '-' || *at == '+')) mrb_str_cat(mrb, number, at++, 1);
  const char *start = at;
  at = copy_digits(mrb, number, at, end);
  if (at < end && *at == '.') at = copy_part(mrb, number, at, 1, end);
  if (at == start) return mrb_float_value(mrb, 0);
  if (end - at > 1 && TOLOWER(*at) == 'e') copy_part(mrb, number, at, at[1] == '-' || at[1] == '+' ? 2 : 1, end);
  return mrb_float_value(mrb, read_decimal(mrb, RSTRING_PTR(number), (size_t)RSTRING_LEN(number)));
}

typedef enum { NEAREST, DOWN, UP } rounding;

// Scaling is inexact, so the result is checked against the number itself: 0.29 * 100 is below 29.
static double round_scaled(double number, double scale, rounding way) {
  if (way == UP) return -round_scaled(-number, scale, DOWN);
  if (way == DOWN) {
    double below = floor(number * scale);
    return (below + 1) / scale <= number ? below + 1 : below;
  }
  double nearest = round(fabs(number) * scale);
  if (scale != 1 && (nearest + 0.5) / scale <= fabs(number)) nearest++;
  return copysign(nearest, number);
}

static mrb_value whole_number(mrb_state *mrb, double number) {
  mrb_check_num_exact(mrb, number);
  return fabs(number) < 0x1p63 ? mrb_int_value(mrb, (mrb_int)number) : mrb_bint_new_float(mrb, number);
}

static mrb_value round_float(mrb_state *mrb, mrb_value self, rounding way, mrb_sym name) {
  mrb_value places = mrb_fixnum_value(0), options = mrb_nil_value();
  mrb_get_args(mrb, "|oo", &places, &options);
  if (mrb_hash_p(places) || mrb_hash_p(options)) return mrb_funcall_id(mrb, self, MRB_SYM(__round_half), 2, places, options);
  double number = mrb_float(self);
  mrb_int decimals = mrb_as_int(mrb, places);
  if (decimals == 0) return whole_number(mrb, way == NEAREST ? round(number) : way == DOWN ? floor(number) : ceil(number));
  if (decimals < 0) return mrb_funcall_argv(mrb, whole_number(mrb, way == NEAREST ? trunc(number) : round_scaled(number, 1, way)), name, 1, &places);
  double scale = decimals < POWERS ? powers[decimals] : pow(10, (double)decimals);
  if (!(fabs(number) * scale < 0x1p53)) return self;
  return mrb_float_value(mrb, round_scaled(number, scale, way) / scale);
}

static mrb_value float_round(mrb_state *mrb, mrb_value self) { return round_float(mrb, self, NEAREST, MRB_SYM(round)); }
static mrb_value float_floor(mrb_state *mrb, mrb_value self) { return round_float(mrb, self, DOWN, MRB_SYM(floor)); }
static mrb_value float_ceil(mrb_state *mrb, mrb_value self) { return round_float(mrb, self, UP, MRB_SYM(ceil)); }

void define_float(mrb_state *mrb) {
  mrb_define_method(mrb, mrb->float_class, "to_s", float_to_s, MRB_ARGS_NONE());
  mrb_define_method(mrb, mrb->float_class, "inspect", float_to_s, MRB_ARGS_NONE());
  mrb_define_method(mrb, mrb->float_class, "round", float_round, MRB_ARGS_OPT(2));
  mrb_define_method(mrb, mrb->float_class, "floor", float_floor, MRB_ARGS_OPT(1));
  mrb_define_method(mrb, mrb->float_class, "ceil", float_ceil, MRB_ARGS_OPT(1));
  mrb_define_method(mrb, mrb->string_class, "to_f", string_to_f, MRB_ARGS_NONE());
}
