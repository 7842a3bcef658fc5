# Parses an Apache or nginx access log in the combined format, and prints JSON.
#
#   wasmpipe run configs/access-log.hcl --var logs=/var/log/nginx/access.log*

variable "logs" { default = "samples/access.log" }

pipeline "access" {
  input "file" {
    path = [var.logs]
    mode = "read"
  }

  filter "grok" {
    match        = { message = "^%{COMBINEDAPACHELOG}" }
    remove_field = ["message"]
  }

  filter "date" {
    match        = ["timestamp", "dd/MMM/yyyy:HH:mm:ss Z"]
    remove_field = ["timestamp"]
  }

  filter "mutate" {
    convert = { response = "integer", bytes = "integer" }
  }

  output "stdout" {}
}
