pipeline "ordered" {
  batch_size = 1

  input "stdin" {}

  # The line "6" takes 0.6 seconds.
  filter "sleep" { time = "0.%{message}" }

  output "stdout" {
    codec "line" { format = "%{message}" }
  }
}
