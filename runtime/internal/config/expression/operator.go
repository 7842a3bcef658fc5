package expression

import (
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

const typesDiffer = "the two sides have different types; number() turns text into a number"

func (c *compiler) unary(expr *syntax.Unary) operand {
	inner := c.compile(expr.Operand)
	c.record(expr.Operator, 1)
	if expr.Operator == "!" {
		return not(inner)
	}
	get := inner.asGetter()
	c.isMetered = true
	why := detail(expr, "only a number can be negated")
	// Flipping the sign of the spelling keeps big integers exact.
	return operand{get: func(s *state, e *event.Event) event.Value {
		v := get(s, e)
		if v.Kind() != abi.Number {
			s.mismatch(why, v, v)
			return event.Null()
		}
		if v.Text() == "0" {
			return v
		}
		if positive, ok := strings.CutPrefix(v.Text(), "-"); ok {
			return event.Number(positive)
		}
		return s.number(append(append(s.scratch[:0], '-'), v.Text()...))
	}}
}

func (c *compiler) binary(expr *syntax.Binary) operand {
	left := c.compile(expr.Left)
	right := c.compile(expr.Right)
	c.record(expr.Operator, 2)
	switch op := expr.Operator; op {
	case "&&":
		return and(left, right)
	case "||":
		return or(left, right)
	case "==":
		return screened(operand{test: equality(left, right, c.hint(expr, typesDiffer))}, left, right)
	case "!=":
		return not(screened(operand{test: equality(left, right, c.hint(expr, typesDiffer))}, left, right))
	case "<", "<=", ">", ">=":
		accepted := [3]bool{op[0] == '<', len(op) == 2, op[0] == '>'}
		why := detail(expr, "the two sides are neither both numbers nor both text; number() turns text into a number")
		return operand{test: ordering(left.asGetter(), right.asGetter(), accepted, why)}
	default:
		return c.arithmetic(expr, left.asGetter(), right.asGetter())
	}
}

func equality(left, right operand, why string) test {
	if left.isConstant {
		left, right = right, left
	}
	if left.isField && right.value.Kind() == abi.String {
		// A field against fixed text is the most common test, so it skips the getters.
		reader := event.NewReader(left.path)
		want := right.value.Text()
		return func(s *state, e *event.Event) bool {
			v := reader.Get(e)
			if v.Kind() == abi.String {
				return v.Text() == want
			}
			s.mismatch(why, v, v)
			return false
		}
	}
	getLeft, getRight := left.asGetter(), right.asGetter()
	return func(s *state, e *event.Event) bool {
		a, b := getLeft(s, e), getRight(s, e)
		if typeOf(a) != typeOf(b) {
			s.mismatch(why, a, b)
			return false
		}
		s.weighInLoop(a)
		return equal(a, b)
	}
}

// typeOf is Kind, but the same for missing and null, and the same for true and false.
func typeOf(v event.Value) abi.Kind {
	switch v.Kind() {
	case abi.Missing:
		return abi.Null
	case abi.False:
		return abi.True
	}
	return v.Kind()
}

func equal(a, b event.Value) bool {
	if a.Kind() != b.Kind() {
		return !a.Exists() && !b.Exists()
	}
	switch a.Kind() {
	case abi.String:
		return a.Text() == b.Text()
	case abi.Number:
		return compareNumbers(a.Text(), b.Text()) == 0
	case abi.Array, abi.Object:
		return a.Len() == b.Len() && equalMembers(a, b)
	}
	return true
}

func equalMembers(a, b event.Value) bool {
	i := 0
	for key, member := range a.All() {
		other := b.Get(key)
		if a.Kind() == abi.Array {
			other = b.Index(i)
		}
		if other.Kind() == abi.Missing || !equal(member, other) {
			return false
		}
		i++
	}
	return true
}

// ordering compares two operands. accepted has the results for less, equal and greater, in that order.
func ordering(left, right getter, accepted [3]bool, why string) test {
	return func(s *state, e *event.Event) bool {
		a, b := left(s, e), right(s, e)
		s.weighInLoop(a)
		switch {
		case a.Kind() == abi.Number && b.Kind() == abi.Number:
			return accepted[1+compareNumbers(a.Text(), b.Text())]
		case a.Kind() == abi.String && b.Kind() == abi.String:
			return accepted[1+strings.Compare(a.Text(), b.Text())]
		}
		s.mismatch(why, a, b)
		return false
	}
}

func (c *compiler) arithmetic(expr *syntax.Binary, left, right getter) operand {
	c.isMetered = true
	op := expr.Operator[0]
	notNumbers := detail(expr, "arithmetic needs numbers; number() turns text into a number")
	// A condition takes a division by zero for null, and says nothing.
	noResult := ""
	if c.isValue {
		noResult = detail(expr, "the result is not a number, as after a division by zero")
	}
	calculate := func(s *state, a, b event.Value) event.Value {
		if a.Kind() != abi.Number || b.Kind() != abi.Number {
			s.mismatch(notNumbers, a, b)
			return event.Null()
		}
		result := s.number(appendResult(s.scratch[:0], op, a.Text(), b.Text()))
		if !result.Exists() {
			s.mismatch(noResult, a, b)
		}
		return result
	}
	o := operand{get: func(s *state, e *event.Event) event.Value { return calculate(s, left(s, e), right(s, e)) }}
	if op == '/' {
		o.division = &division{left, right, calculate}
	}
	return o
}

// division is the parts of a quotient, for floor() to divide whole numbers exactly.
type division struct {
	dividend, divisor getter
	divide            func(s *state, a, b event.Value) event.Value
}
