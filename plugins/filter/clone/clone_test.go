package clone

import (
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

func TestCopies(t *testing.T) {
	filtertest.Run(t, "clone", []filtertest.Case{
		{"each follows its original, and only copies are decorated", `clones = ["a", "b"]; add_tag = ["%{type}"]; remove_field = ["[o][x]"]`,
			`{"n":1,"type":"t","o":{"x":1}}
			{"n":2}`,
			`{"n":1,"type":"t","o":{"x":1}}
			{"n":1,"type":"a","o":{},"tags":["a"]}
			{"n":1,"type":"b","o":{},"tags":["b"]}
			{"n":2}
			{"n":2,"type":"a","tags":["a"]}
			{"n":2,"type":"b","tags":["b"]}`},
		{"metadata is copied", `clones = ["a"]`,
			`{"@metadata":{"m":1}}`,
			`{"@metadata":{"m":1}}
			{"type":"a","@metadata":{"m":1}}`},
		{"no names", `clones = []`, `{"n":1}`, `{"n":1}`},
	})
}

func TestBadOptionsAreRefused(t *testing.T) {
	filtertest.Refuses(t, "clone", map[string]string{
		``: "clones",
	})
}

func TestCopiesDoNotPayForWhatIsRemovedFromThem(t *testing.T) {
	large := `{"body":"` + strings.Repeat("x", 200_000) + `"}`
	p := filtertest.Start(t, "clone", `clones = [`+strings.Repeat(`"a",`, 50)+`]; remove_field = ["body"]; limits { memory = "2MiB" }`)
	p.Send(large).Want(large, strings.Repeat(`{"type":"a"}`, 50))
}

func TestECS(t *testing.T) {
	filtertest.Start(t, "clone", `ecs_compatibility = "v8"; clones = ["a"]`).Send(`{"type":"t"}`).
		Want(`{"type":"t"} {"type":"t","tags":["a"]}`)
}
