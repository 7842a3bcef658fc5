variable "receiver" { default = "127.0.0.1:8099" }

pipeline "sender" {
  input "generator" { count = 100000 }
  output "http" {
    id  = "collector"
    url = "http://${var.receiver}"
  }
}
