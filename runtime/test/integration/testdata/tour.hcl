# What examples/filters/tour/README.md promises.
variable "module" {}

pipeline "defaults" {
  input "stdin" {}
  filter "tour" {
    module = var.module
    target = "out"
  }
  output "null" {}
}

pipeline "set" {
  input "stdin" {}
  filter "tour" {
    module   = var.module
    target   = "[a][b]"
    greeting = "%{name}!"
    mode     = "slow"
    count    = 9007199254740993
    ratio    = -1.25
    flag     = false
    wait     = "2m"
    limit    = "3MiB"
    names    = ["é", ""]
    key      = "Jefe"
    add_tag  = ["matched"]
  }
  output "null" {}
}

test "default options" {
  pipeline = "defaults"
  input    = [{ action = "options", name = "x" }]
  ignore   = ["action", "name"]
  expect   = [{ out = { greeting = "hello x", mode = "fast", count = 3, ratio = 0.5, flag = true, wait = 1000, limit = 1024, names = ["a"] } }]
}

test "given options" {
  pipeline = "set"
  input    = [{ action = "options", name = "x" }, { action = "none" }]
  ignore   = ["action", "name"]
  expect = [
    { tags = ["matched"], a = { b = { greeting = "x!", mode = "slow", count = 9007199254740993, ratio = -1.25, flag = false, wait = 120000, limit = 3145728, names = ["é", ""] } } },
    {},
  ]
}

test "values" {
  pipeline = "defaults"
  input    = [{ action = "copy", value = { a = [1, 2.5, "é😀", null, true], "" = {} } }, { action = "sum", value = { a = [1, 2.5], b = [] } }]
  ignore   = ["action", "value"]
  expect   = [{ out = { a = [1, 2.5, "é😀", null, true], "" = {} } }, { out = { a = 3.5, b = 0 } }]
}

test "edits" {
  pipeline = "defaults"
  input    = [{ action = "edit", value = "v", tags = ["old"] }, { action = "split", value = [1, "two"] }]
  expect   = [{ out = ["v", "more"], tags = ["new"] }, { action = "split", value = 1 }, { action = "split", value = "two" }, { out = "end" }]
}

test "parsing" {
  pipeline = "defaults"
  input    = [{ json = "{\"a\":1}" }, { day = "24.12.2025" }, { line = "took 12" }, { line = "-" }]
  ignore   = ["json", "day", "line"]
  expect   = [{ out = { a = 1 } }, { out = "2025-12-24T00:00:00.000Z" }, { verb = "took", took = { ms = 12 } }, { tags = ["no_match"] }]
}

test "nine decimals" {
  pipeline = "defaults"
  input    = [{ instant = "1741079411123456789" }]
  ignore   = ["instant"]
  expect   = [{ out = "2025-03-04T09:10:11.123456789Z" }]
}

test "patterns, digests and the clock" {
  pipeline = "defaults"
  now      = "1970-01-02T00:00:00Z"
  input    = [{ action = "find", value = "é a=12 b=3" }, { action = "find", value = "none" }, { action = "digest", value = "abc" }, { action = "clock" }]
  ignore   = ["action", "value"]
  expect   = [{ out = "12" }, { out = null }, { out = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad" }, { out = 86400 }]
}

# RFC 4231, test case 2.
test "a secret key" {
  pipeline = "set"
  input    = [{ action = "digest", value = "what do ya want for nothing?" }]
  partial  = true
  expect   = [{ a = { b = "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843" } }]
}

test "a file that is not granted" {
  pipeline            = "defaults"
  input               = [{ action = "read", value = "tour.hcl" }]
  expect              = []
  expect_dead_letters = [{ action = "read", value = "tour.hcl" }]
}
