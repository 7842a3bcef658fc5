# Follows an application's JSON logs into Loki, with one stream for each service and level.

variable "app_logs" { default = "/var/log/app/*.json" }
variable "loki_url" { default = "http://127.0.0.1:3100" }

pipeline "app_to_loki" {
  input "file" {
    path  = [var.app_logs]
    codec = "json_lines"
  }

  filter "mutate" {
    lowercase = ["level"]
  }

  output "loki" {
    url                 = var.loki_url
    labels              = { service_name = "%{service}", level = "%{level}" }
    structured_metadata = { trace_id = "%{trace_id}" }
    compression         = "gzip"
    buffer {}
  }
}

test "a level has one spelling" {
  input   = [{ service = "shop", level = "WARN", message = "slow" }]
  partial = true

  output "loki" {
    expect = [{ service = "shop", level = "warn" }]
  }
}
