package decorate

import (
	"strings"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

func add(field string, values ...string) []AddField { return []AddField{{field, values}} }

func TestApply(t *testing.T) {
	for _, test := range []struct {
		name, before string
		spec         Spec
		after        string
		fails        bool
	}{
		{"templates", `{"a":"x"}`, Spec{AddField: add("[o][%{a}]", "%{a}!")}, `{"a":"x","o":{"x":"x!"}}`, false},
		{"a field grows into a list", `{"a":1}`, Spec{AddField: add("a", "2", "3")}, `{"a":[1,"2","3"]}`, false},
		{"adding comes before removing", `{"a":"x"}`, Spec{AddField: add("b", "%{a}"), RemoveField: []string{"a", "absent"}, AddTag: []string{"%{a}"}},
			`{"b":"x","tags":["%{a}"]}`, false},
		{"tags", `{"t":"old","tags":"old"}`, Spec{AddTag: []string{"new", "old"}, RemoveTag: []string{"%{t}"}}, `{"t":"old","tags":["new"]}`, false},
		{"a failure stops nothing else", `{"a":1,"secret":2}`, Spec{AddField: add("[a][b]", "x"), RemoveField: []string{"secret"}}, `{"a":1}`, true},
	} {
		d, err := Compile(test.spec)
		if err != nil {
			t.Fatal(err)
		}
		e, err := event.NewArena().Restore(test.before)
		if err != nil {
			t.Fatal(err)
		}
		err = d.Apply(e, time.Now)
		if got := string(e.AppendJSON(nil)); got != test.after || (err != nil) != test.fails {
			t.Errorf("%s: got %s, error %v", test.name, got, err)
		}
	}
}

func TestCompile(t *testing.T) {
	if d, err := Compile(Spec{}); d != nil || err != nil {
		t.Errorf("an empty Spec gave %v, %v", d, err)
	}
	bad := []string{"%{[a}"}
	for _, test := range []struct {
		option string
		spec   Spec
	}{
		{"add_field", Spec{AddField: add("[a", "x")}},
		{"add_field", Spec{AddField: add("a", bad...)}},
		{"remove_field", Spec{RemoveField: bad}},
		{"add_tag", Spec{AddTag: bad}},
		{"remove_tag", Spec{RemoveTag: bad}},
	} {
		if _, err := Compile(test.spec); err == nil || !strings.HasPrefix(err.Error(), test.option) {
			t.Errorf("%+v: got %v", test.spec, err)
		}
	}
}
