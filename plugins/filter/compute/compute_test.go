package compute

import (
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

func TestCompute(t *testing.T) {
	filtertest.Run(t, "compute", []filtertest.Case{
		{"in order", `set = { a = event.n + 1, "[b][c]" = event.a * 2 }; add_tag = ["done"]`,
			`{"n":18446744073709551557,"f":1.50}
			{"b":{"c":"kept"}}`,
			`{"n":18446744073709551557,"f":1.50,"a":18446744073709551558,"b":{"c":36893488147419103116},"tags":["done"]}
			{"b":{"c":"kept"},"tags":["done"]}`},
		{"failures", `set = { first = 1, "[b][c]" = event.n / 2, last = 2 }; add_tag = ["done"]`,
			`{"n":"4"}
			{"n":4,"b":"text"}`,
			`{"n":"4","first":1,"tags":["_computefailure"]}
			{"n":4,"b":"text","first":1,"tags":["_computefailure"]}`},
		{"a copy is independent", `set = { copy = event.o, "[copy][x]" = 2, fixed = { y = 1 }, "[fixed][x]" = event.n }`,
			`{"o":{"x":1},"n":3}
			{"o":{"x":1}}`,
			`{"o":{"x":1},"n":3,"copy":{"x":2},"fixed":{"y":1,"x":3}}
			{"o":{"x":1},"copy":{"x":2},"fixed":{"y":1}}`},
		{"replace", `replace = { for k, v in event : lower(k) => v if v != "" }; set = { m = event["@metadata"].m }`,
			`{"A":1.0,"B":"","@metadata":{"m":5}}
			{"A":1,"a":2}`,
			`{"a":1.0,"m":5}
			{"A":1,"a":2,"tags":["_computefailure"]}`},
		{"replace by a field", `replace = event.inner`,
			`{"inner":{"@timestamp":"2026-01-01T01:00:00+01:00","a":1}}
			{"inner":5}
			{"other":1}`,
			`{"@timestamp":"2026-01-01T00:00:00.000Z","a":1}
			{"inner":5,"tags":["_computefailure"]}
			{"other":1}`},
	})
}

func TestRefusals(t *testing.T) {
	filtertest.Refuses(t, "compute", map[string]string{
		``:                            "needs set or replace",
		`set = { "a[" = 1 }`:          "not a field reference",
		`set = { a = bytes / 2 }`:     "event.name",
		`set = { a = lowr(event.a) }`: `"lower"`,
		`set = { (event.a) = 1 }`:     "can use event",
		`set = event.a`:               "written out",
		`set = { a = 1 + "x" }`:       "arithmetic needs numbers",
	})
}
