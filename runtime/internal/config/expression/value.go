package expression

import (
	"errors"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// Value is a compiled expression that gives a value. It is immutable, and implements plugin.Expression.
type Value struct {
	get       getter
	canonical string
	locals    int
}

// CompileValue is Compile for a value. It leaves to evaluate only variables, env() and file(),
// so that numbers keep their spelling and keys their order.
func CompileValue(expr syntax.Expr, evaluate Evaluate) (*Value, []syntax.Error) {
	c := &compiler{evaluate: evaluate, isValue: true}
	get := c.compile(expr).asGetter()
	if len(c.errors) > 0 {
		return nil, c.errors
	}
	return &Value{get: get, canonical: string(c.canonical), locals: c.slots}, nil
}

// Canonical is as for a Condition.
func (v *Value) Canonical() string { return v.canonical }

// NewEvaluator implements plugin.Expression.
func (v *Value) NewEvaluator(allowance plugin.Allowance) plugin.Evaluator {
	s := newState(v.locals, allowance)
	return func(e *event.Event, arena *event.Arena) (event.Value, error) {
		s.begin(arena)
		result := v.get(s, e)
		if s.failure != "" {
			return event.Value{}, errors.New(s.failure)
		}
		return result, nil
	}
}
