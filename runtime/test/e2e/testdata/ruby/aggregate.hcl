pipeline "start_and_end" {
  input "stdin" { codec = "json_lines" }
  filter "aggregate" {
    when       = event.step == "start"
    task_id    = "%{id}"
    code       = "map['ms'] = 0"
    map_action = "create"
  }
  filter "aggregate" {
    when       = event.step == "work"
    task_id    = "%{id}"
    code       = "map['ms'] += event.get('ms')"
    map_action = "update"
    add_tag    = ["counted"]
  }
  filter "aggregate" {
    when        = event.step == "end"
    task_id     = "%{id}"
    code        = "event.set('ms', map['ms'])"
    map_action  = "update"
    end_of_task = true
  }
  output "stdout" {}
}

test "blocks share their maps" {
  pipeline = "start_and_end"
  input = [
    { id = 1, step = "start" }, { id = 1, step = "work", ms = 2 }, { id = 2, step = "work", ms = 9 }, { step = "work", ms = 9 },
    { id = 1, step = "work" }, { id = 1, step = "work", ms = 3 }, { id = 1, step = "end" }, { id = 1, step = "end" },
  ]
  expect = [
    { id = 1, step = "start" }, { id = 1, step = "work", ms = 2, tags = ["counted"] }, { id = 2, step = "work", ms = 9 }, { step = "work", ms = 9 },
    { id = 1, step = "work", tags = ["_aggregateexception"] }, { id = 1, step = "work", ms = 3, tags = ["counted"] },
    { id = 1, step = "end", ms = 5 }, { id = 1, step = "end" },
  ]
}

pipeline "previous" {
  input "stdin" { codec = "json_lines" }
  filter "aggregate" {
    task_id                    = "%{country}"
    code                       = "(map['towns'] ||= []) << event.get('town'); event.cancel"
    push_previous_map_as_event = true
    timeout_task_id_field      = "country"
    timeout_code               = "event.set('count', event.get('towns').size)"
  }
  output "stdout" {}
}

test "a new task pushes the previous map, and the stop pushes the last" {
  pipeline = "previous"
  input    = [{ country = "fr", town = "a" }, { country = "fr", town = "b" }, { country = "de", town = "c" }]
  expect = [
    { towns = ["a", "b"], country = "fr", count = 2, "@version" = "1" },
    { towns = ["c"], country = "de", count = 1, "@version" = "1", tags = ["_aggregatefinalflush"] },
  ]
}

pipeline "event_time" {
  input "stdin" { codec = "json_lines" }
  filter "aggregate" {
    task_id                      = "%{user}"
    code                         = "map['clicks'] = map['clicks'].to_i + 1; map_meta.timeout = 0 if event.get('last'); event.cancel"
    timeout                      = 600
    inactivity_timeout           = 60
    timeout_timestamp_field      = "@timestamp"
    timeout_tags                 = ["expired"]
    push_map_as_event_on_timeout = true
  }
  output "stdout" {}
}

test "tasks expire by the events' times" {
  pipeline = "event_time"
  input = [
    { user = 1, "@timestamp" = "2020-01-01T00:00:00Z" }, { user = 1, "@timestamp" = "2020-01-01T00:00:59Z" },
    { user = 1, "@timestamp" = "2020-01-01T00:02:00Z", last = true },
  ]
  expect = [{ clicks = 2, tags = ["expired"], "@version" = "1" }, { clicks = 1, tags = ["expired"], "@version" = "1" }]
}
