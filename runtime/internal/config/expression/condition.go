// Package expression compiles expressions over events: the conditions of `when`, and options that compute a value.
//
// Each becomes a tree of closures over event.Value, which goroutines share. What
// changes while it runs is in a state, of which each evaluator has its own.
package expression

import (
	"sync"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// Condition is a compiled test. It is immutable.
type Condition struct {
	test      test
	screen    *screen
	canonical string
	locals    int
	// isMetered says that the test may make values or run for long.
	isMetered bool
	now       func() time.Time
}

// Canonical returns text that is equal for two conditions that apply the same
// operations to the same fields and values, however they are laid out. It holds
// the values of variables, env() and file(), which may be secret: hash it, and
// never show it.
func (c *Condition) Canonical() string { return c.canonical }

// Evaluate gives the value of an expression that does not mention the event.
type Evaluate func(syntax.Expr) (syntax.Value, []syntax.Error)

// Compile checks a condition, and evaluates the parts that do not mention the event.
// It leaves to evaluate whatever uses neither the event nor a function of this package.
func Compile(expr syntax.Expr, evaluate Evaluate) (*Condition, []syntax.Error) {
	c := &compiler{evaluate: evaluate}
	o := c.compile(expr)
	if len(c.errors) > 0 {
		return nil, c.errors
	}
	return &Condition{test: o.asTest(), screen: o.screen, canonical: string(c.canonical), locals: c.slots, isMetered: c.isMetered, now: time.Now}, nil
}

// WithClock returns the condition with another source for timestamp().
func (c *Condition) WithClock(now func() time.Time) *Condition {
	other := *c
	other.now = now
	return &other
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

// arenas lends memory to conditions, since a pipeline may have hundreds of them for each worker.
var arenas = sync.Pool{New: func() any { return event.NewArena() }}

// NewEvaluator returns the condition as a function for one goroutine.
// onMismatch, which may be nil, hears of each operand of the wrong type, each function
// that failed and each match that ran out of steps. The detail names file, line and
// expression, and holds nothing from the event.
func (c *Condition) NewEvaluator(onMismatch func(detail string)) func(*event.Event) bool {
	s := newLimitedState(c.locals, c.now)
	if onMismatch != nil {
		s.onFailure = onMismatch
	}
	test := c.test
	if !c.isMetered {
		return func(e *event.Event) bool { return test(s, e) }
	}
	return func(e *event.Event) bool {
		arena := arenas.Get().(*event.Arena)
		holds := false
		s.withinLimits(arena, func() { holds = test(s, e) })
		arena.Reset()
		arenas.Put(arena)
		return holds
	}
}
