# Takes events from Filebeat and other Beats, and holds them on disk while the search cluster is away.
# To hear other machines: --var address=0.0.0.0:5044

variable "address" { default = "127.0.0.1:5044" }
variable "search_url" { default = "http://127.0.0.1:9200" }

pipeline "beats" {
  queue {
    type      = "persisted"
    max_bytes = "4GiB"
  }

  input "beats" {
    address = var.address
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
