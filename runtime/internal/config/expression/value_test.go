package expression

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config/hcl"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

func evaluatorOf(t testing.TB, text string) plugin.Evaluator {
	file, errs := hcl.Parse("p.hcl", []byte("x = "+text))
	if len(errs) > 0 {
		t.Fatalf("%s: %v", text, errs)
	}
	v, errs := CompileValue(file.Body.Attributes[0].Expr, func(expr syntax.Expr) (syntax.Value, []syntax.Error) {
		return expr.(*syntax.Literal).Value, nil
	})
	if len(errs) > 0 {
		t.Fatalf("%s: %v", text, errs)
	}
	return v.NewEvaluator(plugin.Allowance{
		Now:   func() time.Time { return time.Date(2026, 11, 3, 10, 0, 5, 0, time.UTC) },
		Spend: func(int) {}, MaxBytes: 128 << 20, Exhausted: func() { panic("exhausted") },
	})
}

// resultOf returns JSON, or the failure.
func resultOf(t *testing.T, text string, e *event.Event) string {
	v, err := evaluatorOf(t, text)(e, e.Arena())
	switch {
	case err != nil:
		return err.Error()
	case !v.Exists():
		return "null"
	}
	return string(v.AppendJSON(nil))
}

func TestTheReferencePage(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/expressions.md")
	if err != nil {
		t.Fatal(err)
	}
	e := event.NewArena().NewJSON(string(regexp.MustCompile(`(?m)^\{"@timestamp.*$`).Find(page)), event.Null())
	var shown []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+\\().*\\| `(.*)` \\| `(.*)` \\|$").FindAllStringSubmatch(string(page), -1) {
		shown = append(shown, strings.TrimSuffix(row[1], "("))
		if got := resultOf(t, row[2], e); got != row[3] || !strings.Contains(row[2], row[1]) {
			t.Errorf("%s gives %s, and the page has %s", row[2], got, row[3])
		}
	}
	slices.Sort(shown)
	if !slices.Equal(shown, Functions()) {
		t.Errorf("the page has %v, not %v", shown, Functions())
	}
}

func TestValues(t *testing.T) {
	for text, want := range map[string]string{
		`[for i, t in event.tags : "${i}:${t}"]`:                                                                   `["0:a","1:b"]`,
		`{ for k, v in { z = 1, a = "" , b = 2 } : k => v if v != "" }`:                                            `{"z":1,"b":2}`,
		`[for k, v in { z = 1, a = 2 } : k]`:                                                                       `["a","z"]`,
		`{ for t in event.tags : "k" => t... }`:                                                                    `{"k":["a","b"]}`,
		`[for t in event.tags : [for t in [t, 1] : t]]`:                                                            `[["a",1],["b",1]]`,
		`"%{ for t in event.tags }${t};%{ endfor }"`:                                                               `"a;b;"`,
		`{ (event.key) = event.gone, f = event.f }`:                                                                `{"level":null,"f":1.0}`,
		`[event.o.k[*].z, event.gone[*], event.n[*]]`:                                                              `[[null,2],[],[5]]`,
		`[event.id * 10, -event.id - 1, event.id % 10, -(event.n - 5)]`:                                            `[184467440737095515570,-18446744073709551558,7,0]`,
		`[floor(-event.n / 2), ceil(-0.5), floor(-0.5), ceil(1e3), round(2.5), round(-0.001, 2), round(1.005, 2)]`: `[-3,0,-1,1000,3,0,1.01]`,
		`[seconds("1969-12-31T23:59:59.25Z"), fromseconds(-0.75)]`:                                                 `[-0.75,"1969-12-31T23:59:59.250Z"]`,
		`[replace("a.b", "/x*/", "-"), replace("a/b/", "/${event.tags[1]}/", "$0")]`:                               `["-a-.-b-","a$0"]`,
		`[substr("héllo", -4, 2), substr("a", 5, 1), format("%[2]v%%%[1]x", 255, [1])]`:                            `["él","","[1]%ff"]`,
		`lower(trimspace(event.gone))`:                                                                             `null`,
		`[for t in event.gone : t]`:                                                                                `null`,
		`event.level / 2`:                                                                                          `p.hcl:1: event.level / 2: arithmetic needs numbers; number() turns text into a number`,
		`floor(event.n / 0)`:                                                                                       `p.hcl:1: event.n / 0: the result is not a number, as after a division by zero`,
		`[upper(event.tags)]`:                                                                                      `p.hcl:1: upper(event.tags): it needs text`,
		`{ for t in event.tags : "k" => t }`:                                                                       `p.hcl:1: for ... in event.tags: two items have the same key; "..." after the value gathers them in a list`,
	} {
		if got := resultOf(t, text, sample()); got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}

func TestNoArgumentMakesAFunctionPanic(t *testing.T) {
	e := event.NewArena().NewJSON(`{"v":[null,true,0,-1,2,0.5,-1e999,1e-999,99999999999999999999,"","é%","5",[],[null,[1]],{"a":1}]}`, event.Null())
	for i := range functions {
		f := &functions[i]
		letters, least, _ := f.letters()
		for count := least; count <= len(letters); count++ {
			args := []string{"a", "b", "c"}[:count]
			for name, at := range map[string]int{"captures": 1, "matches": 1, "cidr": 1, "regex": 0, "regexall": 0, "formatdate": 0, "formattime": 1, "parsetime": 1} {
				if name == f.name {
					args[at] = `"0.0.0.0"`
				}
			}
			text := "[for a in event.v : [for b in event.v : length([for c in event.v : " + f.name + "(" + strings.Join(args, ", ") + ") == 1])]]"
			if v, _ := evaluatorOf(t, text)(e, e.Arena()); v.Exists() && v.Len() != 15 {
				t.Errorf("%s gives %d items", text, v.Len())
			}
		}
	}
}

func TestSharedPartsCountInFull(t *testing.T) {
	text := "[event]"
	for range 40 {
		text = "[for x in " + text + " : [x, x]]"
	}
	defer func() {
		if cause := recover(); cause != "exhausted" {
			t.Errorf("got %v", cause)
		}
	}()
	resultOf(t, text, sample())
}

func BenchmarkValue(b *testing.B) {
	for _, text := range []string{`floor(event.n / 2)`, `event.n / 1024`, `upper(split(".", event.ip)[1])`} {
		b.Run(text, func(b *testing.B) {
			evaluate, e, arena := evaluatorOf(b, text), sample(), event.NewArena()
			for b.Loop() {
				arena.Reset()
				_, _ = evaluate(e, arena)
			}
		})
	}
}
