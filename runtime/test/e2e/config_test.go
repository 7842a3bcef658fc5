package e2e

import (
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/test/internal/apptest"
)

func TestCheckShowsErrorsOfOptionsAndOfPluginsTogether(t *testing.T) {
	t.Parallel()
	got := app.Pipeline(t, apptest.Stdio(strings.Repeat("filter \"kv\" { nope = 1 }\n", 36)+
		`filter "grok" { match = { message = "%{INT:[@metadata][n]:integer}" } }`)).Command("check", ".").Want(2).Stderr
	if strings.Count(got, `has no option "nope"`) != 36 || strings.Count(got, `%{INT:[@metadata][n]:integer}: unknown type`) != 1 {
		t.Errorf("it printed\n%s", got)
	}
}

func TestNestedReferencesReachTheSameFields(t *testing.T) {
	t.Parallel()
	app.Pipeline(t, apptest.Stdio(`
		filter "grok" {
			match     = { message = "%{INT:[[a][n]]:int} %{WORD:[[message]]}" }
			overwrite = ["message"]
		}
		filter "mutate" {
			rename    = { "[[a][n]]" = "[[b]][n]" }
			copy      = { "[b][n]" = "[c][[n]]" }
			add_field = { "[[d][e]]" = "%{[[c][n]]}" }
		}`)+`
	test "t" {
		input  = [{ message = "5 five" }]
		expect = [{ message = "five", a = {}, b = { n = 5 }, c = { n = 5 }, d = { e = "5" } }]
	}`).Command("test", ".").Want(0)
}
