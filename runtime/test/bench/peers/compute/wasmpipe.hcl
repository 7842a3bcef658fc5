pipeline "main" {
  input "file" {
    path  = ["@INPUT@"]
    mode  = "read"
    codec = "json_lines"
  }

  filter "compute" {
    set = {
      kb      = floor(event.bytes / 1024)
      section = upper(split("/", event.path)[1])
    }
  }

  output "stdout" {}
}
