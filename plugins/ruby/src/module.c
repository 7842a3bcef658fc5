// The plugins of the ruby module, and their options.
#define WASMPIPE_IMPLEMENTATION
#define WASMPIPE_REACTOR
#include "filter.h"

#define AT(place) ((place) * sizeof(wp_value))
#define ECS_OPTION(place) \
  {"ecs_compatibility", "string", AT(place), .choices_json = "[\"disabled\", \"v1\", \"v8\"]", .help = "Accepted for Logstash's sake. It changes nothing in this filter."}

static const wp_option ruby_options[] = {
    {"code", "string", AT(0), .help = "Ruby that runs for each event, which it has as `event`."},
    {"init", "string", AT(1), .help = "Ruby that runs once, before the first event."},
    {"path", "string", AT(2), .grant = "file_read", .help = "A script file, in place of `code`. It defines `filter(event)`, and may define `register(params)`."},
    {"script_params", "map(any)", AT(3), .default_json = "{}", .help = "What the script's `register` is given."},
    {"tag_on_exception", "string", AT(4), .default_json = "\"_rubyexception\"", .help = "The tag of an event for which the code raised an exception."},
    {"tag_with_exception_message", "bool", AT(5), .default_json = "false", .help = "Adds a second tag, which has the exception's message."},
    {"read_files", "list(string)", AT(6), .grant = "file_read", .help = "Files and folders that the code may read."},
    {"stateful", "any", AT(7), .help = "`true` or `false`: whether the code keeps anything from one event to the next. By default this is worked out from the code."},
    ECS_OPTION(8),
    {0},
};

static const wp_option aggregate_options[] = {
    {"task_id", "string", AT(0), .required = true, .help = "A sprintf text. Events for which it is the same belong to one task."},
    {"code", "string", AT(1), .required = true, .help = "Ruby that runs for each event of a task. It has `event`, `map`, `map_meta` and `new_event_block`."},
    {"map_action", "string", AT(2), .default_json = "\"create_or_update\"", .choices_json = "[\"create\", \"update\", \"create_or_update\"]",
     .help = "`create` runs the code only if the task has no map yet, and `update` only if it has one."},
    {"end_of_task", "bool", AT(3), .default_json = "false", .help = "Deletes the map after the code has run."},
    {"timeout", "number", AT(4), .help = "Seconds from a task's first event until it expires. Default: 1800."},
    {"inactivity_timeout", "number", AT(5), .help = "Seconds from a task's last event until it expires. Default: `timeout`."},
    {"timeout_code", "string", AT(6), .help = "Ruby that runs for each event that is made from a map, which it has as `event`."},
    {"push_map_as_event_on_timeout", "bool", AT(7), .default_json = "false", .help = "Makes an event of a map that expires."},
    {"push_previous_map_as_event", "bool", AT(8), .default_json = "false", .help = "Makes an event of the previous task's map when a new task starts."},
    {"timeout_timestamp_field", "string", AT(9), .help = "A field with the event's time. Tasks then expire by the events' times, and not by the clock."},
    {"timeout_task_id_field", "string", AT(10), .help = "The field that gets the task's id, in an event that is made from a map."},
    {"timeout_tags", "list(string)", AT(11), .default_json = "[]", .help = "The tags of an event that is made from a map."},
    {"map_count_warning_threshold", "number", AT(12), .default_json = "5000", .help = "Logs a warning while there are this many maps or more."},
    {"aggregate_maps_path", "string", AT(13), .help = "Has no effect but a warning: maps are not saved."},
    {"read_files", "list(string)", AT(14), .grant = "file_read", .help = "Files and folders that the code may read."},
    ECS_OPTION(15),
    {0},
};

static const char *configure_ruby(void *state) { return configure_filter(state, "RubyFilter", ruby_options); }
static const char *configure_aggregate(void *state) { return configure_filter(state, "Aggregate", aggregate_options); }

static const char *const features[] = {"share", "zone.offset", NULL};

static const wp_plugin ruby = {
    .name = "ruby", .summary = "Runs Ruby code or a script file on each event.", .threadsafe = true, .shares = true, .features = features,
    .options = ruby_options, .state_size = sizeof(filter_state),
    .configure = configure_ruby, .filter_batch = run_filter, .test = test_filter, .close = close_filter,
};

static const wp_plugin aggregate = {
    .name = "aggregate", .summary = "Gathers the events of a task in a map, with Ruby code.", .shares = true, .features = features,
    .options = aggregate_options, .state_size = sizeof(filter_state),
    .configure = configure_aggregate, .filter_batch = run_filter, .flush = flush_filter, .close = close_filter,
};

WP_PLUGINS(&ruby, &aggregate);
