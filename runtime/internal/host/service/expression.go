package service

import (
	"fmt"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// KeepExpression returns the handle that stands for an option's expression in the guest.
func (s *Session) KeepExpression(expression plugin.Expression) uint32 {
	allowance := plugin.Allowance{Now: s.plugin.Now, Spend: s.spend, Exhausted: s.overBudget, MaxBytes: s.plugin.Budget}
	return s.keep(expression.NewEvaluator(allowance), 0)
}

// compute gives a missing value for null, and for a failure, which it logs the first time.
func (s *Session) compute(evaluate plugin.Evaluator, e *event.Event, arena *event.Arena) (event.Value, error) {
	v, err := evaluate(e, arena)
	if err != nil {
		s.plugin.warnOnce("An expression failed: " + err.Error())
	}
	if !v.Exists() {
		return event.Value{}, err
	}
	return v, nil
}

// assignComputed is assign for an expression, whose failure is the event's. It alone can replace the whole event.
func (s *Session) assignComputed(op abi.Op, events span, target *place, evaluate plugin.Evaluator) {
	key, isKey := target.key()
	for i := events.from; i < events.to; i++ {
		e := s.live(i)
		if e == nil {
			continue
		}
		v, err := s.compute(evaluate, e, s.call.Arena)
		switch {
		case v.Kind() == abi.Missing:
			s.failIf(i, err)
		case isKey && op == abi.OpSet && !v.IsContainer():
			s.charge(len(key.String()) + len(v.Text()))
			e.SetKey(key, v)
		default:
			s.failIf(i, s.store(op, e, s.target(target, e), v))
		}
	}
}

// store puts a value that may share parts with the event in a field, or makes it the event's fields.
func (s *Session) store(op abi.Op, e *event.Event, path event.Path, v event.Value) error {
	size, depth := v.Measure(s.plugin.Budget)
	s.charge(size)
	if v.IsContainer() {
		s.call.Arena.Freeze()
	}
	switch {
	case len(path)+depth > event.MaxDepth+1:
		return fmt.Errorf("cannot set %s: it would nest deeper than %d", path, event.MaxDepth)
	case op == abi.OpAdd:
		return e.Add(path, v)
	case len(path) == 0:
		return e.Replace(v)
	}
	return e.Set(path, v)
}
