variable "receiver" { default = "127.0.0.1:8099" }

pipeline "receiver" {
  input "http" { address = var.receiver }
  output "null" {}
}
