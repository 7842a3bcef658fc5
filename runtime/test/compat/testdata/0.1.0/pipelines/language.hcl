# Most of the language. language.jsonl is its input.
variable "server" {}
variable "limit" {
  default     = 400
  description = "The least status that is an error."
}
variable "teams" { default = { web = "red", db = "blue" } }
variable "region" { default = env("WASMPIPE_COMPAT_UNSET", "north") }

/* Every setting of a pipeline. */
pipeline "main" {
  workers     = 1
  batch_size  = "50"
  batch_delay = "10ms"
  ordered     = true
  queue {
    type       = "memory"
    max_bytes  = "8mib"
    max_events = 0
  }
  dead_letter_queue {
    max_bytes    = "10MB"
    when_full    = "drop_oldest"
    sweep_period = "1h30m"
  }

  input "stdin" {
    id        = "in"
    tags      = "one"
    add_field = { region = var.region }
    codec "json_lines" {
      charset         = "UTF-8"
      max_event_bytes = 65536
    }
  }

  // Conditions.
  filter "drop" { when = !exists(event.message) }
  filter "mutate" {
    when    = number(event.status) >= var.limit && (event.n * 2 + 1) % 4 == 3
    add_tag = ["error"]
  }
  filter "mutate" {
    when    = startswith(event.message, "GET") || endswith(event["user-agent"], "bot")
    add_tag = ["start_or_end"]
  }
  filter "mutate" {
    when    = cidr(event.net.ip, ["10.0.0.0/8", "fd00::/8"]) && matches(event.message, "^\w+ /c")
    add_tag = ["inside"]
  }
  filter "mutate" {
    when    = var.teams[event.service] == "blue" ? event.list[-1] == 3.0 : contains(event.list, "x")
    add_tag = ["listed"]
  }
  filter "mutate" {
    when    = event.zero && event.missing == null && event.zero != "0" && event.zero / 2 - 1 < 0
    add_tag = ["zero_is_true"]
  }

  # Strings, values and sprintf.
  filter "grok" {
    match = {
      message = <<-EOT
        %{WORD:verb} %{URIPATH:[url][path]} %{WORD:domain}\\%{WORD:user} %{NUMBER:cpu:float}%
      EOT
    }
    tag_on_failure = null
  }
  filter "grok" {
    match          = ["message", "^%{WORD} \d+ %{GREEDYDATA:rest}"]
    tag_on_failure = []
  }
  filter "mutate" {
    on_error = "tag"
    limits {
      memory  = "128MiB"
      timeout = "1m"
    }
    add_field = {
      day           = "%{+yyyy.MM.dd} %{{HH:mm}} %{+%s}"
      "[copy][all]" = "%{list} %{net} %{[list][0]} %{nothing}"
      escaped       = "$${x} \u00e9\t\"q\" ${var.limit + 1}"
      directives    = "%{ for name, team in var.teams }${name}=${team};%{ endfor }%{ if var.limit > 1 }yes%{ endif }"
      from_file     = file("lines.log")
    }
    remove_field = [for name in ["a", "b"] : "temp_${name}"]
    remove_tag   = ["one"]
  }

  switch {
    case {
      when = contains(event.tags, "error")
      filter "kv" { source = "rest" }
      switch {
        case {
          when = event.disk == "full"
          output "pipeline" { send_to = "alerts" }
        }
      }
    }
    case {
      filter "mutate" { add_field = ["case", "last"] }
    }
  }

  output "http" {
    url      = "${var.server}/all"
    on_error = "drop"
    auth {
      bearer = "not a secret"
      header = { X-Team = "red" }
    }
    retry {
      backoff         = "10ms"
      count           = 2
      max_backoff     = "1s"
      jitter          = 0.5
      request_timeout = "1m"
      statuses        = [429, 503]
      on_exhausted    = "block"
    }
  }
  output "stdout" {
    when = exists(event.verb)
    codec "line" { format = "%{verb} %{[url][path]} %{[@metadata][missing]}" }
  }
}

pipeline "alerts" {
  input "pipeline" { address = "alerts" }
  filter "prune" { whitelist_names = ["^disk$"] }
  output "http" {
    url = "${var.server}/alerts"
    auth {
      user     = "user"
      password = "not a secret"
    }
  }
}

test "a test block" {
  pipeline = "main"
  from     = "in"
  now      = "2025-01-02T03:04:05Z"
  input    = ["{\"message\":\"plain\"}", { other = 1 }]
  partial  = true
  expect   = [{ day = "2025.01.02 03:04 1735787045", verb = null }]
  output "stdout" { expect = [] }
}
