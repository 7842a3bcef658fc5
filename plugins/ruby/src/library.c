// The parts of Ruby's library that are written in C. A Handle is good for one filter only: see filter_handles in values.h.
#include "values.h"

void define_library(mrb_state *mrb) { (void)mrb; }
