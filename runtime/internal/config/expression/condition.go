// Package expression compiles `when` expressions into tests on events.
//
// HCL only parses them. Each becomes a tree of closures over event.Value, whose
// few mutable parts live in a state that belongs to one evaluator.
package expression

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/regex"
)

// Root is the name by which an expression refers to the event.
const Root = "event"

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

// Compile checks an expression in HCL's native syntax. The parts that do not
// mention the event are evaluated now, with the variables and functions of ctx.
func Compile(expr hcl.Expression, ctx *hcl.EvalContext) (*Condition, hcl.Diagnostics) {
	c := &compiler{ctx: ctx, result: &Condition{}}
	native, ok := expr.(hclsyntax.Expression)
	if !ok {
		c.fail(expr.Range(), "a condition must be in HCL's native syntax")
		return nil, c.diags
	}
	c.result.test = c.compile(native).asTest()
	if c.diags.HasErrors() {
		return nil, c.diags
	}
	c.result.canonical = string(c.canonical)
	return c.result, nil
}

// NewEvaluator returns the condition as a function for one goroutine.
// onMismatch, which may be nil, hears of each operand of the wrong type and of
// each match that ran out of steps. The detail names file, line and expression,
// and holds nothing from the event.
func (c *Condition) NewEvaluator(onMismatch func(detail string)) func(*event.Event) bool {
	s, test := c.newState(onMismatch), c.test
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
