# Archives an application's JSON logs in S3, by service and day, with the credentials that AWS's own tools would use.

variable "app_logs" { default = "/var/log/app/*.json" }
variable "bucket" { default = "my-log-archive" }
variable "region" { default = "eu-west-1" }

pipeline "app_to_s3" {
  input "file" {
    path  = [var.app_logs]
    codec = "json_lines"
  }

  filter "mutate" {
    when    = event.service == null
    replace = { service = "unknown" }
  }

  output "s3" {
    bucket = var.bucket
    region = var.region
    prefix = "%{service}/%{+yyyy/MM/dd}/"
    auth {
      aws {}
    }
    buffer { batch_delay = "5m" }
  }
}

test "every event has a prefix" {
  input   = [{ message = "from nowhere" }]
  partial = true

  output "s3" {
    expect = [{ service = "unknown" }]
  }
}
