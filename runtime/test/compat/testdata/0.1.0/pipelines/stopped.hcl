# A shutdown with the output down leaves letters of that output, and letters that no plugin has seen.
variable "server" {}

pipeline "main" {
  workers    = 1
  batch_size = 2
  input "stdin" { tags = ["typed"] }
  filter "mutate" { add_field = { passes = "first" } }
  output "http" { url = "${var.server}/out" }
}
