# The collecting half of a scale-out pair: follows access logs and sends their lines to Kafka unparsed.
# Run it on every web server. kafka-consume.hcl is the other half.

variable "brokers" { default = "127.0.0.1:9092" }
variable "topic" { default = "access-logs" }
variable "access_log" { default = "/var/log/nginx/access.log" }

pipeline "collect" {
  input "file" {
    path = [var.access_log]
  }

  # @metadata is never written out, so copy what the other half should know.
  filter "mutate" {
    copy = { "[@metadata][origin][host]" = "host" }
  }

  output "kafka" {
    bootstrap_servers = var.brokers
    topic_id          = var.topic
    compression_type  = "zstd"
  }
}

test "adds the host's name" {
  input  = ["any line"]
  expect = [{ message = "any line", host = "localhost" }]
}
