// Searches texts for the kinds of data that redact knows, and with the operator's patterns.
#ifndef REDACT_DETECT_H
#define REDACT_DETECT_H

#include "redact_finds.h"

typedef struct detector detector;

// It returns NULL, or why the options are refused.
const char *configure_detectors(detector **all, wp_value kinds, wp_value patterns);
// Adds the finds to each subject. It fails an event on which a pattern uses up its steps.
void detect(const detector *all, subject *subjects, uint32_t count);

#endif
