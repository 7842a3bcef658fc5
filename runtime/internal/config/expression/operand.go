package expression

import (
	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

type (
	test   func(*state, *event.Event) bool
	getter func(*state, *event.Event) event.Value
)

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
	// division is set if the result is a quotient.
	division *division
	// screen is set if the result is a test that has one.
	screen *screen
}

func constant(v event.Value) operand {
	return operand{get: func(*state, *event.Event) event.Value { return v }, value: v, isConstant: true}
}

func field(path event.Path) operand {
	o := operand{path: path, isField: true}
	if key, ok := path.Key(); ok {
		o.get = func(_ *state, e *event.Event) event.Value { return e.GetKey(key) }
	} else {
		reader := event.NewReader(path)
		o.get = func(_ *state, e *event.Event) event.Value { return reader.Get(e) }
	}
	return o
}

func isTruthy(v event.Value) bool { return v.Kind() > abi.False }

func (o operand) asTest() test {
	if o.test != nil {
		return o.test
	}
	get := o.get
	return func(s *state, e *event.Event) bool { return isTruthy(get(s, e)) }
}

func (o operand) asGetter() getter {
	if o.get != nil {
		return o.get
	}
	test := o.test
	return func(s *state, e *event.Event) event.Value { return event.Bool(test(s, e)) }
}

func gettersOf(operands []operand) []getter {
	getters := make([]getter, len(operands))
	for i, o := range operands {
		getters[i] = o.asGetter()
	}
	return getters
}
