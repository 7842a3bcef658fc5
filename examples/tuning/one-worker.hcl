pipeline "limited" {
  input "generator" { message = "login of ops@example.org from 203.0.113.9 with password=hunter2" }

  # Threadsafe, and most of the work.
  filter "redact" {}

  # It counts events, so it is not threadsafe.
  filter "sleep" {
    id    = "pacer"
    time  = "1ms"
    every = 100000
  }

  output "null" {}
}
