// Zig imports the header's declarations, and compiles its implementation from here.
#define WASMPIPE_IMPLEMENTATION
#include "../../../../sdk/c/wasmpipe.h"
