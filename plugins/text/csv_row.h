// Splits the first row of a text as strictly as Ruby does.
#ifndef CSV_ROW_H
#define CSV_ROW_H

#include "buffer.h"

// Neither is empty, and both are padded.
typedef struct {
  wp_value separator, quote;
} csv_syntax;

// Appends a wp_value for each cell of a padded text that is not empty. An empty cell without quotes is null.
bool split_row(const csv_syntax *syntax, wp_value text, buffer *cells);

#endif
