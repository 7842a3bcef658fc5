package prune

import (
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/internal/filtertest"
)

func init() { Register() }

func TestNamesAndValues(t *testing.T) {
	filtertest.Run(t, "prune", []filtertest.Case{
		{"unresolved references go by default", ``, `{"a":1,"x%{b}":2}`, `{"a":1}`},
		{"both lists of names", `whitelist_names = ["^a"]; blacklist_names = ["z$"]`, `{"a":1,"az":2,"b":3} {"az":4,"ab":5}`, `{"a":1} {"ab":5}`},
		{"values and elements", `whitelist_values = { a = "^[0-9]+$" }; blacklist_values = { a = "^0$", b = "true" }`,
			`{"a":[1,"x",0,"2"],"b":true} {"a":["x"],"b":"no"} {"a":null}`,
			`{"a":[1,"2"]} {"b":"no"} {"a":null}`},
		{"interpolate", `interpolate = true; blacklist_names = ["^%{n}$"]; blacklist_values = { "%{k}" = "%{v}" }`,
			`{"n":"a","a":1,"k":"b","v":"x+","b":["xx","y"]} {"n":"b","a":1,"b":2}`,
			`{"n":"a","k":"b","v":"x+","b":["y"]} {"n":"b","a":1}`},
	})
}

func TestAnEventThatCannotBeJudgedDoesNotPass(t *testing.T) {
	p := filtertest.Start(t, "prune", `interpolate = true; blacklist_values = { a = "%{pattern}" }`)
	got := p.Send(`{"a":"secret","pattern":"("}`)
	got.Want()
	if len(got.DeadLetters) != 1 || !strings.Contains(got.DeadLetters[0].Reason, "malformed") {
		t.Errorf("the dead letters are %v", got.DeadLetters)
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	filtertest.Refuses(t, "prune", map[string]string{
		`whitelist_names = ["("]`: "whitelist_names",
	})
}
