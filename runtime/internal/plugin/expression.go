package plugin

import (
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// Expression is the compiled value of an option of the type "expression". It is immutable.
type Expression interface {
	NewEvaluator(Allowance) Evaluator
}

// Evaluator computes an expression for an event, on one goroutine. The value may share parts with the
// event, and its new parts are in arena. An error names the expression's place, and holds nothing from the event.
type Evaluator func(e *event.Event, arena *event.Arena) (event.Value, error)

// Allowance is what an evaluator may use. Spend and Exhausted stop an evaluation by panicking.
type Allowance struct {
	Now func() time.Time
	// Spend hears of work, in bytes or pattern steps.
	Spend func(work int)
	// Exhausted is called before one evaluation makes more than MaxBytes. It must not return.
	Exhausted func()
	MaxBytes  int
}
