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

test "parses the line in a record" {
  input   = [{ host = "web-1", message = "203.0.113.9 - - [25/Dec/2025:10:15:32 +0100] \"GET / HTTP/1.1\" 200 512 \"-\" \"curl/8.5.0\"" }]
  partial = true
  expect  = [{ "@timestamp" = "2025-12-25T09:15:32Z", host = "web-1", request = "/", tags = null }]
}
