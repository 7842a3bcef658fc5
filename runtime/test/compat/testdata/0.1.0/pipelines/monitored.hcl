# Something of everything that the API reports on.
pipeline "main" {
  queue { type = "persisted" }
  input "stdin" { codec = "json_lines" }
  filter "tour" {
    module = "../modules/tour.wasm"
    target = "out"
  }
  output "stdout" {}
}
