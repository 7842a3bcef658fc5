# A persisted queue that holds text, JSON and, from another pipeline, JSON with metadata.
variable "server" {}
variable "lines" { default = "empty.log" }

pipeline "front" {
  input "file" {
    path = [var.lines]
    mode = "read"
  }
  filter "mutate" { add_field = { "[@metadata][note]" = "from the front" } }
  output "pipeline" { send_to = ["back"] }
}

pipeline "main" {
  workers = 1
  queue { type = "persisted" }

  input "stdin" {
    codec     = "json_lines"
    tags      = ["typed"]
    add_field = { team = "of %{user}" }
  }
  input "file" {
    path = [var.lines]
    mode = "read"
  }
  input "pipeline" { address = "back" }

  filter "mutate" {
    copy = { "[@metadata][note]" = "note", "[@metadata][origin][host]" = "host", "[@metadata][origin][offset]" = "offset" }
  }
  output "http" { url = "${var.server}/out" }
}
