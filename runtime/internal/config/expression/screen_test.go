package expression

import (
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

func TestScreens(t *testing.T) {
	const text = `{"a":{"b":"x"},"n":1,"tags":["t"]}`
	e := event.NewArena().NewJSON(text, event.String("2030-01-01T00:00:00.000Z"))
	for condition, want := range map[string]string{
		`event.a.b == "y"`:                 "[a][b] rules out",
		`event.a.b == "x"`:                 "[a][b] allows",
		`"x" != event.a.b`:                 "[a][b] rules out",
		`event.a.b == "x" && event.n == 2`: "[a][b] allows",
		`(event.a.b == "y" && event.n == 1) || !truthy(event.a.b)`: "[a][b] rules out",
		`event.a.b == "y" || matches(event.a.b, "^x")`:             "[a][b] allows",
		`!isin("t", event.tags) && event.n == 1`:                   "[tags] rules out",
		`event.n == "a mismatch, which must be reported"`:          "[n] allows",
		`!(event.a.b == "x" && event.n == 2)`:                      "",
		`event.a.b == "y" || event.n == 1`:                         "",
		`event.a.b == event.n`:                                     "",
		`upper(event.a.b) == "X"`:                                  "",
	} {
		compiled, errs := compileText(t, condition)
		if len(errs) > 0 {
			t.Fatalf("%s: %v", condition, errs)
		}
		got := ""
		if path, allows := compiled.Screen(); allows != nil {
			got = path.String() + map[bool]string{true: " allows", false: " rules out"}[allows(e)]
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", condition, got, want)
		}
	}
}
