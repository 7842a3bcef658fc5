package dedot

import (
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

func TestRenaming(t *testing.T) {
	filtertest.Run(t, "de_dot", []filtertest.Case{
		{"top level", ``, `{"a.b.c":1,"d":{"e.f":2},"g.":null}`, `{"a_b_c":1,"d":{"e.f":2},"g_":null}`},
		{"recursive", `recursive = true; separator = "-"`, `{"a.b":{"c.d":{"e.f":1}},"g":[{"h.i":2}]}`, `{"a-b":{"c-d":{"e-f":1}},"g":[{"h.i":2}]}`},
		{"nested", `nested = true; recursive = true`, `{"a":{"x":0},"a.b":{"c.d":1}}`, `{"a":{"x":0,"b":{"c":{"d":1}}}}`},
		{"fields", `nested = true; fields = ["[a.b][c.d]", "e.f", "none.x"]`, `{"a.b":{"c.d":1},"e.f":2,"g.h":3}`, `{"a":{"b":{"c":{"d":1}}},"e":{"f":2},"g.h":3}`},
		{"a failure loses nothing", `nested = true`, `{"a":1,"a.b":2} {"c..d":3}`, `{"a":1,"a.b":2,"tags":["_de_dot_error"]} {"c..d":3,"tags":["_de_dot_error"]}`},
		{"too many dots", `nested = true`, `{"` + strings.Repeat("a.", 500) + `a":1}`, `{"` + strings.Repeat("a.", 500) + `a":1,"tags":["_de_dot_error"]}`},
	})
	filtertest.Refuses(t, "de_dot", map[string]string{`separator = "._"`: "cannot hold a dot"})
}
