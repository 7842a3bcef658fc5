# A compiled output.
variable "module" {}
variable "server" {}

pipeline "main" {
  workers = 1
  input "stdin" { codec = "json_lines" }
  output "webhook" {
    module = var.module
    url    = "${var.server}/hook"
  }
}
