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

test "parses a request" {
  input = ["203.0.113.9 - - [25/Dec/2025:10:15:32 +0100] \"GET /index.html HTTP/1.1\" 200 512 \"-\" \"curl/8.5.0\""]
  expect = [{
    "@timestamp" = "2025-12-25T09:15:32Z"
    clientip     = "203.0.113.9"
    ident        = "-"
    auth         = "-"
    verb         = "GET"
    request      = "/index.html"
    httpversion  = "1.1"
    response     = 200
    bytes        = 512
    referrer     = "\"-\""
    agent        = "\"curl/8.5.0\""
  }]
}

test "keeps and tags any other line" {
  input  = ["starting up"]
  expect = [{ message = "starting up", tags = ["_grokparsefailure"] }]
}
