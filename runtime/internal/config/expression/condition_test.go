package expression

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/hcl"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

func sample() *event.Event {
	return event.NewArena().NewJSON(`{"level":"debug","n":5,"f":1.0,"code":"500","id":18446744073709551557,"off":false,
		"nil":null,"empty":"","tags":["a","b"],"o":{"k":[1,{"z":2}]},"key":"level","ip":"10.1.2.3","mapped":"::ffff:10.0.0.1",
		"@metadata":{"x":1},"slow":"`+strings.Repeat("a", 100)+`!"}`, event.String("2030-01-01T00:00:00.000Z"))
}

func compileText(t testing.TB, text string) (*Condition, []syntax.Error) {
	file, errs := hcl.Parse("p.hcl", []byte("when = "+text))
	if len(errs) > 0 {
		t.Fatalf("%s: %v", text, errs)
	}
	var nowhere syntax.Range
	variables := map[string]syntax.Value{
		"limit": syntax.String("3", nowhere),
		"noisy": {Kind: abi.Object, Keys: []syntax.Value{syntax.String("debug", nowhere)}, Items: []syntax.Value{syntax.Bool(true, nowhere)}},
	}
	scope := syntax.Scope{Variable: func(name string) (syntax.Value, bool) {
		v, ok := variables[name]
		return v, ok
	}}
	return Compile(file.Body.Attributes[0].Expr, func(expr syntax.Expr) (syntax.Value, []syntax.Error) { return file.Compute(expr, scope) })
}

func TestEvaluate(t *testing.T) {
	groups := []struct {
		want       bool
		mismatches int
		exprs      []string
	}{
		{true, 0, []string{
			`event.level == "debug"`, `"debug" == event.level`, `event.gone != "x"`, `event.gone == null`, `event.nil == null`,
			`event.empty`, `0`, `!event.off`, `!event.gone`, `event.f == 1`, `event.n >= 5 && event.n <= 5e0`, `event.level < "e"`,
			`event.id == 18446744073709551557`, `event.id > 18446744073709551556`, `-event.id < -18446744073709551556`,
			`event.tags[-1] == "b"`, `event.o.k[1].z == 2`, `event.o.k[event.n - 5] == 1`, `event[event.key] == "debug"`,
			`event["@metadata"].x == 1`, `event.tags == ["a", "b"]`, `event.o == {k = [1.0, {z = 2}]}`, `var.noisy[event.level]`,
			`event.n * 2 + 1 == 11`, `event.n / 2 == 2.5`, `event.n % 2 == 1`, `event.n / 0 == null`, `9223372036854775807 + event.n > 0`,
			`(event.off ? 1 : "x") == "x"`, `"${event.level}-${event.n}" == "debug-5"`, `event.gone || event.n`,
			`exists(event.off)`, `contains(event.tags, "b")`, `contains(event.level, "bu")`, `contains([4, 5.0], event.n)`,
			`contains(["a", "b", "c", "d", "e", "debug"], event.level)`, `contains(event.o, "k")`, `contains(["a"], "a")`,
			`startswith(event.level, "de")`, `endswith(event.level, "ug")`, `matches(event.level, "^d.*g$")`,
			`number(event.code) >= 500`, `event.n > number(var.limit)`, `number(" +007.50 ") == 7.5`, `number(event.level) == null`,
			`contains([event.level], "debug")`, `anytrue([for t in event.tags : upper(t) == "B"])`, `length(event.o.k[*].z) == 2`,
			`event.id + 1 == 18446744073709551558`, `contains([for k, v in var.noisy : k], event.level)`,
			`cidr(event.ip, "10.0.0.0/8")`, `cidr(event.mapped, ["::1", "10.0.0.0/8"])`,
		}},
		{false, 0, []string{
			`event.gone`, `event.nil`, `event.off`, `event.gone > 1`, `event.gone <= 1`, `event.gone + 1 > 0`, `exists(event.nil)`,
			`event.id == 18446744073709551558`, `event.tags[2]`, `event.level.x`, `contains(event.gone, "a")`, `contains(event.tags, "c")`,
			`matches(event.gone, "")`, `cidr(event.level, "0.0.0.0/0")`, `cidr(event.ip, "10.0.0.0/24")`, `event.off && event.code > 1`,
			`number("+-1")`, `number(event.off)`, `number(event.empty)`, `event.tags == ["b", "a"]`,
		}},
		{false, 1, []string{
			`event.code >= 500`, `event.code == 500`, `event.n == "5"`, `event.code + 1`, `contains(event.n, "5")`,
			`tonumber(event.level)`, `[for a in range(1000) : [for b in range(1000) : [for c in range(1000) : event]]] == 1 && event.n`,
			`contains([500, 502], event.code)`, `startswith(event.n, "5")`, `matches(event.n, "5")`, `matches(event.slow, "(a+)+\\1$")`,
		}},
	}
	e := sample()
	for _, group := range groups {
		for _, text := range group.exprs {
			c, errs := compileText(t, text)
			if len(errs) > 0 {
				t.Errorf("%s: %v", text, errs)
				continue
			}
			var details []string
			got := c.NewEvaluator(func(detail string) { details = append(details, detail) })(e)
			if got != group.want || len(details) != group.mismatches {
				t.Errorf("%s = %v with mismatches %q", text, got, details)
			}
			if len(details) > 0 && text[0] != '[' && !strings.HasPrefix(details[0], "p.hcl:1: "+text+": ") {
				t.Errorf("%s: the detail is %q", text, details[0])
			}
			holds := c.NewEvaluator(nil)
			// The standard library allocates its error for text that is no address. An arena from the pool may be new.
			if n := testing.AllocsPerRun(2, func() { holds(e) }); n > 0 && !c.isMetered && !strings.HasPrefix(text, "cidr(event.level") {
				t.Errorf("%s allocates %v times", text, n)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		`lower(event.a, 1)`:               "one argument",
		`regex(event.a, "x")`:             "does not depend",
		`event.a == tonumber("x")`:        "needs a number",
		`formatdate("YYYY-X", event.a)`:   `has no "X"`,
		`env(event.a)`:                    "cannot be applied",
		`matches(event.a, "(")`:           "bad pattern",
		`matches(event.a, event.b)`:       "does not depend",
		`cidr(event.a, "10.0.0.0/33")`:    "not a network",
		`contains(event.a)`:               "two arguments",
		`exists("a")`:                     "exists(event.name)",
		`event.a && var.limit > 1`:        "number()",
		`event.a == 1e999 * 1e999 + nope`: "out of range",
	} {
		if _, errs := compileText(t, text); !strings.Contains(fmt.Sprint(errs), want) {
			t.Errorf("%s: got %v, want %q", text, errs, want)
		}
	}
}

func TestNumbersCompareAsFractionsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	spell := func() string {
		return pick("", "-") + pick("0", "1", "10", "105", "9007199254740993", "9007199254740992") +
			pick("", "", ".0", ".5", ".05", ".050") + pick("", "", fmt.Sprintf("e%d", random.IntN(5)-2), "E+1")
	}
	for range 20_000 {
		a, b := spell(), spell()
		x, _ := new(big.Rat).SetString(a)
		y, _ := new(big.Rat).SetString(b)
		if got := compareNumbers(a, b); got != x.Cmp(y) {
			t.Fatalf("%s against %s gives %d", a, b, got)
		}
	}
}

func BenchmarkEvaluate(b *testing.B) {
	for _, text := range []string{`event.level == "debug"`, `event.n >= 500`, `!contains(event.tags, "x")`} {
		b.Run(text, func(b *testing.B) {
			c, _ := compileText(b, text)
			holds, e := c.NewEvaluator(nil), sample()
			for b.Loop() {
				holds(e)
			}
		})
	}
}
