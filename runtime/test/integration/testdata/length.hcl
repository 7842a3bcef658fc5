variable "module" {}

pipeline "main" {
  input "stdin" {}
  filter "length" { module = var.module }
  output "null" {}
}

test "counts the bytes of strings" {
  input  = ["héllo", { message = 7 }, { message = "" }]
  expect = [{ message = "héllo", bytes = 6 }, { message = 7 }, { message = "", bytes = 0 }]
}
