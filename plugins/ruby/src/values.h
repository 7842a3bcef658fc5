// Values between Ruby and the host.
#ifndef VALUES_H
#define VALUES_H

#include <mruby.h>

#include "wasmpipe.h"

// Bytes become a String. A Handle or a Path becomes a Wasmpipe::Value, which from_ruby takes back.
mrb_value to_ruby(mrb_state *mrb, wp_value value);
// The result may point into the Ruby value. An object of another class is asked for its __to_field.
wp_value from_ruby(mrb_state *mrb, mrb_value value);
// It raises a RuntimeError if the service fails.
wp_value call_host(mrb_state *mrb, const char *service, const wp_value *request, size_t count);

// One interpreter runs several filters, and a Handle is good only for the filter that was running when it was made.
// So keep each in this Hash, which is the running filter's own, and not in an object. In Ruby it is Wasmpipe.handles.
mrb_value filter_handles(mrb_state *mrb);
void use_handles(mrb_value handles);

void define_values(mrb_state *mrb, struct RClass *wasmpipe);

#endif
