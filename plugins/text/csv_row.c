#include "csv_row.h"

#include "byte_set.h"

INLINE bool is_line_break(char c) { return c == '\n' || c == '\r'; }

// Returns the place of the first separator, quote or line break.
INLINE const char *bare_end(const csv_syntax *syntax, const char *at, const char *end) {
  v128_t separator = wasm_v128_load8_splat(syntax->separator.data), quote = wasm_v128_load8_splat(syntax->quote.data);
  while (at < end) {
    v128_t bytes = wasm_v128_load(at);
    v128_t breaks = wasm_i8x16_eq(bytes, wasm_i8x16_const_splat('\n')) | wasm_i8x16_eq(bytes, wasm_i8x16_const_splat('\r'));
    uint32_t found = wasm_i8x16_bitmask(wasm_i8x16_eq(bytes, separator) | wasm_i8x16_eq(bytes, quote) | breaks);
    if (!found) {
      at += VECTOR;
      continue;
    }
    at += __builtin_ctz(found);
    if (at >= end) break;
    if (starts_with(at, end, syntax->separator) || starts_with(at, end, syntax->quote) || is_line_break(*at)) return at;
    at++;
  }
  return end;
}

INLINE const char *next_quote(wp_value quote, const char *at, const char *end) {
  for (;; at++) {
    at = find_either(*quote.data, *quote.data, at, end);
    if (at == end || starts_with(at, end, quote)) return at;
  }
}

// Reads from after an opening quote. It returns the place after the closing one, or NULL if there is none.
INLINE const char *read_quoted(wp_value quote, const char *at, const char *end, wp_value *cell) {
  buffer unescaped = {0};
  for (;;) {
    const char *closing = next_quote(quote, at, end);
    if (closing == end) return NULL;
    const char *after = closing + quote.size;
    if (starts_with(after, end, quote)) {
      append_padded(&unescaped, between(at, after));
      at = after + quote.size;
      continue;
    }
    *cell = between(at, closing);
    if (unescaped.size > 0) {
      append_padded(&unescaped, *cell);
      *cell = contents(&unescaped, WP_STRING);
    }
    return after;
  }
}

bool split_row(const csv_syntax *syntax, wp_value text, buffer *cells) {
  const char *at = text.data, *end = end_of(text);
  if (is_line_break(*at)) return true;
  for (;; at += syntax->separator.size) {
    wp_value cell;
    if (starts_with(at, end, syntax->quote)) {
      at = read_quoted(syntax->quote, at + syntax->quote.size, end, &cell);
      if (!at) return false;
    } else {
      cell = between(at, bare_end(syntax, at, end));
      if (cell.size == 0) cell.kind = WP_NULL;
      at = end_of(cell);
    }
    *(wp_value *)extend(cells, sizeof cell) = cell;
    if (!starts_with(at, end, syntax->separator)) return at == end || is_line_break(*at);
  }
}
