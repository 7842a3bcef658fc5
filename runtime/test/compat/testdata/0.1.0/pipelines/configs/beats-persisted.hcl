# Takes events from Filebeat and other Beats, and holds them on disk while the search cluster is away.
# To hear other machines: --var beats_address=0.0.0.0:5044

variable "beats_address" { default = "127.0.0.1:5044" }
variable "search_url" { default = "http://127.0.0.1:9200" }

pipeline "beats" {
  queue {
    type      = "persisted"
    max_bytes = "4GiB"
  }

  input "beats" {
    address = var.beats_address
  }

  filter "mutate" {
    when    = event["@metadata"].beat == null
    replace = { "[@metadata][beat]" = "beats" }
  }

  output "elasticsearch" {
    id    = "search"
    hosts = [var.search_url]
    index = "%{[@metadata][beat]}-%{+yyyy.MM.dd}"
  }
}

test "every event has a beat for its index" {
  input = [{ message = "a", "@metadata" = { beat = "filebeat" } }, { message = "b" }]

  output "search" {
    expect = [{ message = "a", "@metadata" = { beat = "filebeat" } }, { message = "b", "@metadata" = { beat = "beats" } }]
  }
}
