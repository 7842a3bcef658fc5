variable "module" {}

pipeline "main" {
  input "stdin" {}
  filter "mask_ip" {
    module    = var.module
    field     = "message"
    add_field = { masked = "yes" }
  }
  output "null" {}
}

test "masks addresses" {
  input  = ["203.0.113.255", "0.0.0.0"]
  expect = [{ message = "203.0.113.0", masked = "yes" }, { message = "0.0.0.0", masked = "yes" }]
}

test "leaves anything else" {
  input = ["1.2.3", "1.2.3.", "1..2.3", "1.2.3.4.5", "1.2.3.256", "1.2.3.4 ", "::1", "1.2.3.é", { message = "" }, { message = 1.5 }, { other = 1 }]
  expect = [
    { message = "1.2.3" }, { message = "1.2.3." }, { message = "1..2.3" }, { message = "1.2.3.4.5" }, { message = "1.2.3.256" },
    { message = "1.2.3.4 " }, { message = "::1" }, { message = "1.2.3.é" }, { message = "" }, { message = 1.5 }, { other = 1 },
  ]
}
