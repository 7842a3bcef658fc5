variable "events" { default = 500000 }

pipeline "batching" {
  input "generator" {
    message = "level=info user=42 action=login"
    count   = var.events
  }
  filter "kv" {}
  output "null" {}
}
