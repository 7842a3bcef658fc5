#include "pattern.h"

pattern compile_pattern(wp_value expression) {
  pattern p = {.groups = CALL("pattern.compile", expression)};
  wp_next(&p.groups, &p.handle);
  for (wp_value rest = p.groups, name, conversion; wp_next(&rest, &name) && wp_next(&rest, &conversion);) p.group_count++;
  return p;
}

uint32_t group_named(const pattern *p, const char *name, uint32_t from) {
  uint32_t group = 0;
  for (wp_value rest = p->groups, own, conversion; wp_next(&rest, &own) && wp_next(&rest, &conversion); group++) {
    if (group >= from && wp_equals(own, name)) break;
  }
  return group;
}

matches find_matches(wp_value regex, wp_value texts) {
  wp_value reply = CALL("pattern.find", (wp_value){0}, texts, regex, wp_int(0)), statuses, ends, spans;
  if (!wp_next(&reply, &statuses) || !wp_next(&reply, &ends) || !wp_next(&reply, &spans)) WP_PANIC(wp_string(wp_error()));
  return (matches){(const uint8_t *)statuses.data, ends.data, (const span *)spans.data};
}

void match_ascii(wp_value regex, bool is_matched[ASCII]) {
  char texts[ASCII][HEADER + 1];
  for (int c = 0; c < ASCII; c++) {
    put_header(texts[c], WP_STRING, 1);
    texts[c][HEADER] = (char)c;
  }
  matches found = find_matches(regex, (wp_value){WP_ARRAY, sizeof texts, (const char *)texts});
  for (int c = 0; c < ASCII; c++) is_matched[c] = found.statuses[c] == WP_OK;
}
