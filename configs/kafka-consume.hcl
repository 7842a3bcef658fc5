# The parsing half of a scale-out pair: reads what kafka-produce.hcl sent, parses it and indexes it.
# Start as many as the topic has partitions. They share the work, and take over from one that dies.

variable "brokers" { default = "127.0.0.1:9092" }
variable "topic" { default = "access-logs" }
variable "search_url" { default = "http://127.0.0.1:9200" }

pipeline "parse" {
  input "kafka" {
    bootstrap_servers = var.brokers
    topics            = [var.topic]
    group_id          = "access-log-parsers"
    codec             = "json_lines"
  }

  filter "grok" {
    match = { message = "%{COMBINEDAPACHELOG}" }
  }

  filter "date" {
    match = ["timestamp", "dd/MMM/yyyy:HH:mm:ss Z"]
  }

  output "elasticsearch" {
    id    = "search"
    hosts = [var.search_url]
    index = "access-%{+yyyy.MM.dd}"
  }
}
