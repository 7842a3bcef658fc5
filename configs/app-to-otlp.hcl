# Follows an application's JSON logs to an OpenTelemetry collector.

variable "app_logs" { default = "/var/log/app/*.json" }
variable "otlp_url" { default = "http://127.0.0.1:4318" }

pipeline "app_to_otlp" {
  input "file" {
    path  = [var.app_logs]
    codec = "json_lines"
  }

  filter "mutate" {
    rename = { level = "[otel][severity_text]", trace_id = "[otel][trace_id]", span_id = "[otel][span_id]" }
  }

  output "otlp" {
    url         = var.otlp_url
    resource    = { "service.name" = "%{service}" }
    compression = "gzip"
    buffer {}
  }
}

test "the level and the trace go where OTLP has them" {
  input   = [{ service = "shop", level = "WARN", trace_id = "4bf92f3577b34da6a3ce929d0e0e4736", message = "slow" }]
  partial = true

  output "otlp" {
    expect = [{ level = null, otel = { severity_text = "WARN", trace_id = "4bf92f3577b34da6a3ce929d0e0e4736" } }]
  }
}
