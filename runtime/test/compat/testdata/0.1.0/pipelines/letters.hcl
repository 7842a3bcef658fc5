# Each message names the place where its event becomes a dead letter. The tags show which filters it has been through.
variable "server" {}
variable "closed" { default = false }
variable "sweep_period" { default = "1h" }

pipeline "main" {
  workers = 1
  dead_letter_queue { sweep_period = var.sweep_period }

  input "stdin" { codec = "json_lines" }

  filter "mutate" {
    add_field = { "[@metadata][note]" = "kept", passes = "first" }
  }
  filter "gate" {
    module  = "../modules/gate.wasm"
    closed  = var.closed
    fail    = "filter"
    trap    = "trap"
    add_tag = ["gate"]
  }
  filter "gate" {
    id      = "named_gate"
    module  = "../modules/gate.wasm"
    closed  = var.closed
    fail    = "named filter"
    add_tag = ["named_gate"]
  }

  switch {
    case {
      when = event.side == "left"
      # The case's condition no longer holds after this, so a letter must remember which case it took.
      filter "mutate" { replace = { side = "was left" } }
      filter "gate" {
        module  = "../modules/gate.wasm"
        closed  = var.closed
        fail    = "filter in a case"
        add_tag = ["left_gate"]
      }
      output "http" {
        url = "${var.server}/left"
        retry {
          count        = 0
          on_exhausted = "dead_letter"
        }
      }
    }
    case {
      when = event.side == "right"
      output "http" {
        id  = "right"
        url = "${var.server}/right"
        retry {
          count        = 0
          on_exhausted = "dead_letter"
        }
      }
    }
  }

  filter "gate" {
    module  = "../modules/gate.wasm"
    closed  = var.closed
    fail    = "filter after the switch"
    add_tag = ["last_gate"]
  }
  filter "mutate" { copy = { "[@metadata][note]" = "note" } }

  output "http" {
    when = event.message != "secret"
    url  = "${var.server}/public"
    retry {
      count        = 0
      on_exhausted = "dead_letter"
    }
  }
  output "http" {
    id  = "all"
    url = "${var.server}/all"
    retry {
      count        = 0
      on_exhausted = "dead_letter"
    }
  }
}
