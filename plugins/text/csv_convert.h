// Converts cells as Ruby's CSV converters do.
#ifndef CSV_CONVERT_H
#define CSV_CONVERT_H

#include "buffer.h"

// These return a padded value for a padded cell. One that does not fit stays text.
wp_value as_integer(wp_value cell);
wp_value as_float(wp_value cell);
wp_value as_boolean(wp_value cell);

// Call these while configuring. A date is midnight here, and a time without a zone is in UTC. They are missing after an error.
wp_value date_parser(void);
wp_value date_time_parser(void);
// Sets the field if the cell is a time.
void parse_time(wp_value parser, wp_event event, wp_value field, wp_value cell);

#endif
