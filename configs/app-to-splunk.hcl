# Follows an application's JSON logs into Splunk, less the debug lines. Set HEC_TOKEN.

variable "app_logs" { default = "/var/log/app/*.json" }
variable "hec_url" { default = "https://127.0.0.1:8088" }

pipeline "app_to_splunk" {
  input "file" {
    path  = [var.app_logs]
    codec = "json_lines"
  }

  filter "drop" {
    when = event.level == "debug"
  }

  output "splunk_hec" {
    url         = var.hec_url
    token       = env("HEC_TOKEN", "unset")
    source      = "%{service}"
    sourcetype  = "_json"
    compression = "gzip"
    buffer {}
  }
}

test "debug lines stay out" {
  input   = [{ level = "debug", message = "tick" }, { level = "error", message = "refused" }]
  partial = true

  output "splunk_hec" {
    expect = [{ message = "refused" }]
  }
}
