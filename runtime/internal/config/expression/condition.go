// Package expression compiles `when` expressions into tests on events.
//
// Each becomes a tree of closures over event.Value, which goroutines share. What
// changes while it runs is in a state, of which each evaluator has its own.
package expression

import (
	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/regex"
)

// Condition is a compiled expression. It is immutable.
type Condition struct {
	test      test
	buffers   int
	canonical string
}

// Canonical returns text that is equal for two conditions that apply the same
// operations to the same fields and values, however they are laid out. It holds
// the values of variables, env() and file(), which may be secret: hash it, and
// never show it.
func (c *Condition) Canonical() string { return c.canonical }

type (
	test   func(*state, *event.Event) bool
	getter func(*state, *event.Event) event.Value
)

// state is what one evaluator may change.
type state struct {
	onMismatch func(detail string)
	matcher    regex.Matcher
	// buffers hold computed text, one for each place in the expression that makes any.
	buffers [][]byte
}

// Evaluate gives the value of an expression that does not mention the event.
type Evaluate func(syntax.Expr) (syntax.Value, []syntax.Error)

// Compile checks an expression, and evaluates the parts that do not mention the
// event. It leaves literals, lists, maps, variables and unknown functions to evaluate.
func Compile(expr syntax.Expr, evaluate Evaluate) (*Condition, []syntax.Error) {
	c := &compiler{evaluate: evaluate, result: &Condition{}}
	c.result.test = c.compile(expr).asTest()
	if len(c.errors) > 0 {
		return nil, c.errors
	}
	c.result.canonical = string(c.canonical)
	return c.result, nil
}

// IsText reports whether an expression is text in quotes.
func IsText(expr syntax.Expr) bool {
	switch expr := expr.(type) {
	case *syntax.Template:
		return true
	case *syntax.Literal:
		return expr.Value.Kind == abi.String
	}
	return false
}

// NewEvaluator returns the condition as a function for one goroutine.
// onMismatch, which may be nil, hears of each operand of the wrong type and of
// each match that ran out of steps. The detail names file, line and expression,
// and holds nothing from the event.
func (c *Condition) NewEvaluator(onMismatch func(detail string)) func(*event.Event) bool {
	s := c.newState(onMismatch)
	test := c.test
	return func(e *event.Event) bool { return test(s, e) }
}

func (c *Condition) newState(onMismatch func(string)) *state {
	if onMismatch == nil {
		onMismatch = func(string) {}
	}
	return &state{onMismatch: onMismatch, buffers: make([][]byte, c.buffers)}
}

// mismatch reports operands that did not fit, unless one is null: a field that
// some events lack is ordinary.
func (s *state) mismatch(detail string, a, b event.Value) {
	if a.Exists() && b.Exists() {
		s.onMismatch(detail)
	}
}

// operand is a compiled expression. Exactly one of get and test is set.
type operand struct {
	get  getter
	test test
	// value is the result if isConstant.
	value      event.Value
	isConstant bool
	// path is where the result lies in the event if isField.
	path    event.Path
	isField bool
}

func constant(v event.Value) operand {
	return operand{get: func(*state, *event.Event) event.Value { return v }, value: v, isConstant: true}
}

func field(path event.Path) operand {
	return operand{get: func(_ *state, e *event.Event) event.Value { return e.Get(path) }, path: path, isField: true}
}

func (o operand) asTest() test {
	if o.test != nil {
		return o.test
	}
	get := o.get
	return func(s *state, e *event.Event) bool { return get(s, e).Kind() > abi.False }
}

func (o operand) asGetter() getter {
	if o.get != nil {
		return o.get
	}
	test := o.test
	return func(s *state, e *event.Event) event.Value { return event.Bool(test(s, e)) }
}
