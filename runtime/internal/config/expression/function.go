package expression

import (
	"math"
	"slices"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// native computes a function of arguments that fit its parameters. It must not keep the slice.
type native func(s *state, args []event.Value) event.Value

// function is one row of the table of functions.
type function struct {
	name string
	// parameters has a letter for each: t text, n number, i whole number, l list, m map, v any value,
	// and a for any value or null. After "?" they are optional, and a final "*" repeats the last.
	// Null for any other than a makes the result null.
	parameters string
	// One of these is set. prepare looks at constant arguments first, and build does everything itself.
	run     native
	prepare func(*compiler, *syntax.Call, []operand) native
	build   func(*compiler, *syntax.Call, []operand) operand
	// isPlainTest says that build gives a test that depends on the arguments alone, and makes no values.
	isPlainTest bool
}

var functions = []function{
	{name: "abs", parameters: "n", run: abs},
	{name: "alltrue", parameters: "l", run: allTrue},
	{name: "anytrue", parameters: "l", run: anyTrue},
	{name: "base64decode", parameters: "t", run: decodeBase64},
	{name: "base64encode", parameters: "t", run: encodeBase64},
	{name: "basename", parameters: "t", run: baseName},
	{name: "can", parameters: "a", build: (*compiler).can},
	{name: "captures", parameters: "tt", prepare: (*compiler).captures},
	{name: "ceil", parameters: "n", run: ceil},
	{name: "chomp", parameters: "t", run: chomp},
	{name: "chunklist", parameters: "li", run: chunkList},
	{name: "cidr", parameters: "aa", build: (*compiler).cidr, isPlainTest: true},
	{name: "coalesce", parameters: "a*", run: coalesce},
	{name: "coalescelist", parameters: "a*", run: coalesceList},
	{name: "compact", parameters: "l", run: compact},
	{name: "concat", parameters: "l*", run: concat},
	{name: "contains", parameters: "aa", build: (*compiler).contains, isPlainTest: true},
	{name: "dirname", parameters: "t", run: dirName},
	{name: "distinct", parameters: "l", run: distinct},
	{name: "element", parameters: "li", run: element},
	{name: "endswith", parameters: "aa", build: (*compiler).endsWith, isPlainTest: true},
	{name: "exists", parameters: "a", build: (*compiler).exists, isPlainTest: true},
	{name: "flatten", parameters: "l", run: flatten},
	{name: "floor", parameters: "n", build: (*compiler).floor},
	{name: "format", parameters: "t?v*", run: format},
	{name: "formatdate", parameters: "tt", prepare: (*compiler).formatDate},
	{name: "formattime", parameters: "tt", prepare: (*compiler).formatTime},
	{name: "fromseconds", parameters: "n", run: fromSeconds},
	{name: "index", parameters: "la", run: indexOf},
	{name: "isin", parameters: "aa", build: (*compiler).isIn, isPlainTest: true},
	{name: "join", parameters: "tl*", run: join},
	{name: "jsondecode", parameters: "t", run: decodeJSON},
	{name: "jsonencode", parameters: "v", run: encodeJSON},
	{name: "keys", parameters: "m", run: keys},
	{name: "length", parameters: "v", run: length},
	{name: "log", parameters: "nn", run: logarithm},
	{name: "lookup", parameters: "aa?a", run: lookUp},
	{name: "lower", parameters: "t", run: lower},
	{name: "matches", parameters: "aa", build: (*compiler).matches, isPlainTest: true},
	{name: "max", parameters: "n*", run: maximum},
	{name: "md5", parameters: "t", run: digestMD5},
	{name: "merge", parameters: "?a*", run: merge},
	{name: "min", parameters: "n*", run: minimum},
	{name: "number", parameters: "v", run: number},
	{name: "one", parameters: "l", run: one},
	{name: "parseint", parameters: "ti", run: parseInteger},
	{name: "parsetime", parameters: "tt?t", prepare: (*compiler).parseTime},
	{name: "pow", parameters: "nn", run: power},
	{name: "range", parameters: "n?nn", run: rangeOf},
	{name: "regex", parameters: "tt", prepare: (*compiler).regex},
	{name: "regexall", parameters: "tt", prepare: (*compiler).regexAll},
	{name: "replace", parameters: "ttt", prepare: (*compiler).replace},
	{name: "reverse", parameters: "l", run: reverse},
	{name: "round", parameters: "n?i", run: round},
	{name: "seconds", parameters: "t", run: seconds},
	{name: "setintersection", parameters: "l*", run: setIntersection},
	{name: "setsubtract", parameters: "ll", run: setSubtract},
	{name: "setunion", parameters: "l*", run: setUnion},
	{name: "sha1", parameters: "t", run: digestSHA1},
	{name: "sha256", parameters: "t", run: digestSHA256},
	{name: "sha512", parameters: "t", run: digestSHA512},
	{name: "signum", parameters: "n", run: signum},
	{name: "slice", parameters: "lii", run: slice},
	{name: "sort", parameters: "l", run: sortTexts},
	{name: "split", parameters: "tt", run: split},
	{name: "startswith", parameters: "aa", build: (*compiler).startsWith, isPlainTest: true},
	{name: "strcontains", parameters: "tt", run: containsText},
	{name: "strrev", parameters: "t", run: reverseText},
	{name: "substr", parameters: "tii", run: substring},
	{name: "sum", parameters: "l", run: sum},
	{name: "timeadd", parameters: "tt", run: addTime},
	{name: "timecmp", parameters: "tt", run: compareTimes},
	{name: "timestamp", parameters: "", prepare: (*compiler).timestamp},
	{name: "title", parameters: "t", run: title},
	{name: "tobool", parameters: "v", run: toBool},
	{name: "tolist", parameters: "l", run: first},
	{name: "tonumber", parameters: "n", run: first},
	{name: "toset", parameters: "l", run: setUnion},
	{name: "tostring", parameters: "t", run: first},
	{name: "trim", parameters: "tt", run: trim},
	{name: "trimprefix", parameters: "tt", run: trimPrefix},
	{name: "trimspace", parameters: "t", run: trimSpace},
	{name: "trimsuffix", parameters: "tt", run: trimSuffix},
	{name: "truthy", parameters: "a", build: (*compiler).truthy, isPlainTest: true},
	{name: "try", parameters: "a*", build: (*compiler).try},
	{name: "type", parameters: "a", run: typeName},
	{name: "upper", parameters: "t", run: upper},
	{name: "urldecode", parameters: "t", run: decodeURL},
	{name: "urlencode", parameters: "t", run: encodeURL},
	{name: "values", parameters: "m", run: values},
	{name: "zipmap", parameters: "ll", run: zipMap},
}

// Functions names the functions that can be applied to an event.
func Functions() []string {
	names := make([]string, len(functions))
	for i := range functions {
		names[i] = functions[i].name
	}
	return names
}

func functionNamed(name string) *function {
	for i := range functions {
		if functions[i].name == name {
			return &functions[i]
		}
	}
	return nil
}

// letters returns the letter of each parameter, and the least and the most number of arguments.
func (f *function) letters() (letters string, least, most int) {
	written, repeats := strings.CutSuffix(f.parameters, "*")
	required, optional, _ := strings.Cut(written, "?")
	letters = required + optional
	if repeats {
		return letters, len(required), math.MaxInt
	}
	return letters, len(required), len(letters)
}

func countArguments(least, most int) string {
	words := []string{"no arguments", "one argument", "two arguments", "three arguments"}
	switch {
	case least == most:
		return words[least]
	case most == math.MaxInt:
		return "at least " + words[least]
	}
	return strings.Fields(words[least])[0] + " to " + words[most]
}

func (c *compiler) call(f *function, expr *syntax.Call) operand {
	letters, least, most := f.letters()
	switch count := len(expr.Args); {
	case expr.ExpandsLast && (most != math.MaxInt || f.build != nil):
		return c.fail(expr.Range(), `%s() cannot take its arguments from a list with "..."`, f.name)
	case !expr.ExpandsLast && (count < least || count > most):
		return c.fail(expr.Range(), "%s() takes %s", f.name, countArguments(least, most))
	}
	errorsBefore := len(c.errors)
	args := c.compileAll(expr.Args)
	if len(c.errors) > errorsBefore {
		return constant(event.Null())
	}
	if expr.ExpandsLast {
		c.record("...", 1)
	}
	c.record(f.name, len(args))
	if f.build != nil {
		o := f.build(c, expr, args)
		if f.isPlainTest {
			return screened(o, args...)
		}
		return o
	}
	run := f.run
	if f.prepare != nil {
		run = f.prepare(c, expr, args)
	}
	if len(c.errors) > errorsBefore {
		return constant(event.Null())
	}
	c.isMetered = true
	call := &call{run: run, args: gettersOf(args), letters: letters, least: least, expandsLast: expr.ExpandsLast, site: siteOf(expr)}
	return operand{get: call.evaluate}
}

// call is one use of a native function.
type call struct {
	run         native
	args        []getter
	letters     string
	least       int
	expandsLast bool
	site        string
}

func (c *call) evaluate(s *state, e *event.Event) event.Value {
	from := len(s.stack)
	args := s.push(c.args, e)
	s.stack = s.stack[:from]
	s.site = c.site
	if c.expandsLast {
		last := len(args) - 1
		if !s.convert(&args[last], 'l') {
			return event.Null()
		}
		args = slices.Concat(args[:last], itemsOf(args[last]))
		if len(args) < c.least {
			return s.refuse("the list has too few arguments")
		}
	}
	work := 0
	for i := range args {
		if !s.convert(&args[i], c.letters[min(i, len(c.letters)-1)]) {
			return event.Null()
		}
		work += 1 + len(args[i].Text()) + elementWork*args[i].Len()
	}
	s.Spend(work)
	return c.run(s, args)
}

// convert makes an argument fit a parameter, as Terraform does: a number or bool stands for its text, and
// text for the number that it spells. It reports false for null, and after a failure.
func (s *state) convert(v *event.Value, letter byte) bool {
	wanted := ""
	switch {
	case letter == 't' && v.Kind() == abi.String, letter == 'a':
		return true
	case !v.Exists():
		return false
	case letter == 't' && v.IsContainer():
		wanted = "text"
	case letter == 't':
		*v = event.String(v.Text())
	case letter == 'l' && v.Kind() != abi.Array:
		wanted = "a list"
	case letter == 'm' && v.Kind() != abi.Object:
		wanted = "a map"
	case letter == 'n' || letter == 'i':
		*v = s.toNumber(*v)
		if !v.Exists() {
			wanted = "a number"
		} else if letter == 'i' && !isSmallWhole(*v) {
			wanted = "a whole number"
		}
	}
	if wanted != "" {
		s.refuse("it needs " + wanted)
	}
	return wanted == ""
}

// fixedText returns an argument that must be known before any event.
func (c *compiler) fixedText(expr *syntax.Call, i int, what string, v event.Value) (string, bool) {
	if v.Kind() != abi.String {
		c.fail(expr.Args[i].Range(), "the %s of %s() must be text that does not depend on the event", what, expr.Name)
	}
	return v.Text(), v.Kind() == abi.String
}
