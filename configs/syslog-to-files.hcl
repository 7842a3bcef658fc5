# Receives syslog over TCP and UDP, and keeps a file for each sender and day.
# To hear other machines: --var address=0.0.0.0:5514

variable "address" { default = "127.0.0.1:5514" }
variable "folder" { default = "/var/log/wasmpipe" }

pipeline "syslog" {
  input "syslog" {
    address = var.address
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
