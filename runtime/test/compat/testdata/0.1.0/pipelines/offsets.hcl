# Offsets, with each kind of codec state, under written ids and given ones.
variable "server" {}

pipeline "main" {
  workers = 1

  input "file" { path = ["logs/plain-*.log"] }
  input "file" {
    path = ["logs/table.csv"]
    codec "csv" { autodetect_column_names = true }
  }
  input "file" {
    id    = "array"
    path  = ["logs/array.json"]
    codec = "json"
  }
  input "file" {
    id    = "containers"
    path  = ["logs/container.log"]
    codec = "cri"
  }
  input "file" {
    path   = ["logs/resumed.log"]
    mode   = "read"
    resume = true
  }

  filter "mutate" { remove_field = ["@timestamp"] }
  output "http" { url = "${var.server}/out" }
}
