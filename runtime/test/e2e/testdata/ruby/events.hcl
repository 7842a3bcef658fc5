pipeline "get_sees_edits" {
  input "stdin" { codec = "json_lines" }
  filter "ruby" {
    code = <<-EOT
      event.set("[a][b]", event.get("[a][b]") + 1)
      event.set("whole", event.get("a"))
      event.set("x" + "y", event.remove("[a][b]"))
      event.tag("t")
      event.set("seen", [event.get("xy"), event.include?("[a][b]"), event.include?("null"), event.get("tags"), event.get("[list][-1]")])
      event.get("list") << 3
    EOT
  }
  output "stdout" {}
}

test "get_sees_edits" {
  pipeline = "get_sees_edits"
  now      = "2026-01-02T03:04:05Z"
  input    = [{ a = { b = 1 }, null = null, list = [1, 2] }]
  expect   = [{ a = {}, null = null, list = [1, 2], whole = { b = 2 }, xy = 2, tags = ["t"], seen = [2, false, true, ["t"], 2] }]
}

pipeline "numbers" {
  input "stdin" { codec = "json_lines" }
  filter "ruby" {
    code = <<-EOT
      event.set("next", event.get("big") + 1)
      event.set("copy", event.to_hash.slice("max", "min"))
      event.set("kinds", [:a, 2**64, 1r / 4, { 1 => 2.5 }])
    EOT
  }
  output "stdout" {}
}

test "numbers" {
  pipeline = "numbers"
  now      = "2026-01-02T03:04:05Z"
  input    = ["{\"big\":18446744073709551615,\"max\":9223372036854775807,\"min\":-9223372036854775808}"]
  expect   = [{
    big  = 18446744073709551615, max = 9223372036854775807, min = -9223372036854775808, next = 18446744073709551616
    copy = { max = 9223372036854775807, min = -9223372036854775808 }, kinds = ["a", 18446744073709551616, 0.25, { "1" = 2.5 }]
  }]
}

pipeline "new_events" {
  input "stdin" { codec = "json_lines" }
  filter "ruby" {
    add_tag = ["own"]
    code = <<-EOT
      copy = event.clone
      unsent = event.clone
      new_event_block.call(copy)
      copy.set("n", copy.get("n") + 1)
      made = LogStash::Event.new("list" => [1], "@metadata" => { "m" => 1 })
      made.set("[x][y]", made.sprintf("%{list} %{[@metadata][m]} %{+YYYY} %{none}"))
      new_event_block.call(made)
      event.cancel if event.get("n") == 5
    EOT
  }
  output "stdout" {}
}

test "new_events" {
  pipeline = "new_events"
  now      = "2026-01-02T03:04:05Z"
  input    = [{ n = 1 }, { n = 5 }]
  expect   = [
    { n = 1, tags = ["own"] }, { n = 2 }, { list = [1], x = { y = "1 1 2026 %{none}" }, "@version" = "1" },
    { n = 6 }, { list = [1], x = { y = "1 1 2026 %{none}" }, "@version" = "1" },
  ]
}

pipeline "times" {
  input "stdin" { codec = "json_lines" }
  filter "ruby" {
    code = <<-EOT
      event.set("seconds", event.get("@timestamp").to_i)
      event.set("elapsed", event.get("end") - event.timestamp)
      event.set("day", event.get("end")[0, 10])
      event.set("@timestamp", LogStash::Timestamp.new(event.timestamp + 0.5))
      event.set("parsed", LogStash::Timestamp.new("2020-01-01T01:00:00+01:00"))
      event.set("json", event.to_json[0, 15])
    EOT
  }
  output "stdout" {}
}

test "times" {
  pipeline = "times"
  now      = "2026-01-02T03:04:05Z"
  input    = [{ "@timestamp" = "2020-01-01T00:00:00Z", end = "2020-01-01T00:00:01.250Z" }]
  expect   = [{
    "@timestamp" = "2020-01-01T00:00:00.500Z", end = "2020-01-01T00:00:01.250Z", seconds = 1577836800, elapsed = 1.25
    day          = "2020-01-01", parsed = "2020-01-01T00:00:00.000Z", json = "{\"@timestamp\":\""
  }]
}

pipeline "leaving_early" {
  input "stdin" { codec = "json_lines" }
  filter "ruby" {
    code = <<-EOT
      return if event.get("n") == 1
      next if event.get("n") == 2
      event.set("[n][inner]", 1) if event.get("n") == 3
      event.set("end", true)
    EOT
  }
  output "stdout" {}
}

test "leaving_early" {
  pipeline = "leaving_early"
  now      = "2026-01-02T03:04:05Z"
  input    = [{ n = 1 }, { n = 2 }, { n = 3 }, { n = 4 }]
  expect   = [{ n = 1 }, { n = 2 }, { n = 3, tags = ["_rubyexception"] }, { n = 4, end = true }]
}

pipeline "script" {
  input "stdin" { codec = "json_lines" }
  filter "ruby" {
    path          = "split.rb"
    script_params = { field = "items" }
  }
  output "stdout" {}
}

test "script" {
  pipeline = "script"
  input    = [{ items = [1, 2] }, { other = 1 }, { items = "wrong" }]
  expect   = [{ items = 1 }, { items = 2 }, { other = 1 }, { items = "wrong", tags = ["_rubyexception"] }]
}

pipeline "shared_variables" {
  input "stdin" { codec = "json_lines" }
  filter "ruby" {
    init = "@@count = 0"
    code = "@@count += 1; @previous, event = event.clone, @previous; new_event_block.call(event) if event"
  }
  filter "ruby" { code = "event.set('count', @@count)" }
  output "stdout" {}
}

test "shared_variables" {
  pipeline = "shared_variables"
  input    = [{ n = 1 }, { n = 2 }]
  expect   = [{ n = 1, count = 2 }, { n = 2, count = 2 }, { n = 1, count = 2 }]
}
