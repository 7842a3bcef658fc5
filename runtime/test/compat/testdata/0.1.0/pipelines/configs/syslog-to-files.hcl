# Receives syslog over TCP and UDP, and keeps a file for each sender and day.
# To hear other machines: --var syslog_address=0.0.0.0:5514

variable "syslog_address" { default = "127.0.0.1:5514" }
variable "folder" { default = "/var/log/wasmpipe" }

pipeline "syslog" {
  input "syslog" {
    address = var.syslog_address
  }

  # A path with a missing field would make the event a dead letter.
  filter "mutate" {
    when    = event.logsource == null
    replace = { logsource = "unknown" }
  }

  output "file" {
    path = "${var.folder}/%{logsource}/%{+yyyy-MM-dd}.jsonl"
  }
}

test "every event has a sender for its path" {
  input   = ["<13>Jan  1 00:00:00 web-1 cron[7]: started", "not syslog"]
  partial = true
  expect  = [{ logsource = "web-1", program = "cron", message = "started" }, { logsource = "unknown" }]
}
