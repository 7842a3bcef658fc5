package expression

import (
	"slices"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// screen is a test of one field, and of nothing else, with which an expression starts. Where it is false, so is the expression.
type screen struct {
	path event.Path
	test test
	// isWhole says that the expression is no more than this test.
	isWhole bool
}

// Screen returns a field, and a function for one goroutine that looks at that field alone. Where the function
// gives false, the condition is false and has nothing to report. The function is nil if there is no such field.
func (c *Condition) Screen() (event.Path, func(*event.Event) bool) {
	if c.screen == nil {
		return nil, nil
	}
	s := newLimitedState(0, c.now)
	test := c.screen.test
	return c.screen.path, func(e *event.Event) bool {
		s.failure = ""
		return test(s, e) || s.failure != ""
	}
}

// screened gives a test itself as its screen, if its operands are one field and constants.
func screened(o operand, operands ...operand) operand {
	varying := slices.DeleteFunc(slices.Clone(operands), func(o operand) bool { return o.isConstant })
	if o.test != nil && len(varying) == 1 && varying[0].isField {
		o.screen = &screen{path: varying[0].path, test: o.test, isWhole: true}
	}
	return o
}

func not(inner operand) operand {
	holds := inner.asTest()
	o := operand{test: func(s *state, e *event.Event) bool { return !holds(s, e) }}
	if inner.screen != nil && inner.screen.isWhole {
		o.screen = &screen{path: inner.screen.path, test: o.test, isWhole: true}
	}
	return o
}

func and(left, right operand) operand {
	a, b := left.asTest(), right.asTest()
	o := operand{test: func(s *state, e *event.Event) bool { return a(s, e) && b(s, e) }}
	if left.screen != nil {
		o.screen = &screen{path: left.screen.path, test: left.screen.test}
	}
	return o
}

func or(left, right operand) operand {
	o := operand{test: either(left.asTest(), right.asTest())}
	if a, b := left.screen, right.screen; a != nil && b != nil && slices.Equal(a.path, b.path) {
		o.screen = &screen{path: a.path, test: either(a.test, b.test), isWhole: a.isWhole && b.isWhole}
	}
	return o
}

func either(a, b test) test {
	return func(s *state, e *event.Event) bool { return a(s, e) || b(s, e) }
}
