package expression

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event/sprintf"
)

type compiler struct {
	evaluate Evaluate
	result   *Condition
	arena    *event.Arena
	errors   []syntax.Error
	// mentions counts the references to the event so far.
	mentions int
	// canonical is what has been compiled so far, in postfix order.
	canonical []byte
}

// record adds an operation to the canonical form, after its operands.
func (c *compiler) record(operation string, operands int) {
	c.canonical = fmt.Appendf(c.canonical, "%s/%d ", operation, operands)
}

// recordConstant adds a value to the canonical form, and returns it as an operand.
func (c *compiler) recordConstant(v event.Value) operand {
	c.canonical = append(v.AppendJSON(c.canonical), ' ')
	return constant(v)
}

func (c *compiler) fail(at syntax.Range, format string, args ...any) operand {
	c.errors = append(c.errors, syntax.Error{Range: at, Message: fmt.Sprintf(format, args...)})
	return constant(event.Null())
}

// detail prepares the text for a mismatch in expr.
func detail(expr syntax.Expr, why string) string {
	at := expr.Range()
	return fmt.Sprintf("%s:%d: %s: %s", at.Filename, at.Start.Line, describe(expr), why)
}

func (c *compiler) newBuffer() int {
	c.result.buffers++
	return c.result.buffers - 1
}

// compile builds an expression. If it does not mention the event, it is evaluated
// now, by the same rules that hold for events, and becomes a constant.
func (c *compiler) compile(expr syntax.Expr) operand {
	mentions := c.mentions
	recorded := len(c.canonical)
	o := c.build(expr)
	if c.mentions > mentions {
		return o
	}
	c.canonical = c.canonical[:recorded]
	if o.isConstant {
		return c.recordConstant(o.value)
	}
	s := c.result.newState(func(string) {
		c.fail(expr.Range(), "the types in %s do not fit; number() turns text into a number", describe(expr))
	})
	return c.recordConstant(o.asGetter()(s, nil))
}

func (c *compiler) build(expr syntax.Expr) operand {
	switch expr := expr.(type) {
	case *syntax.Group:
		return c.compile(expr.Inner)
	case *syntax.Template:
		return c.template(expr)
	case *syntax.Unary:
		return c.unary(expr)
	case *syntax.Binary:
		return c.binary(expr)
	case *syntax.Conditional:
		return c.conditional(expr)
	case *syntax.Index:
		return c.index(c.compile(expr.Collection), c.compile(expr.Key))
	case *syntax.Selection:
		return c.traverse(c.compile(expr.Source), expr.Steps)
	case *syntax.Reference:
		if expr.Name == syntax.EventName {
			c.mentions++
			c.record(syntax.EventName, 0)
			return c.traverse(field(nil), expr.Steps)
		}
	case *syntax.Call:
		if slices.Contains(Functions(), expr.Name) {
			return c.call(expr)
		}
	}
	if mentionsEvent(expr) {
		c.mentions++
		return c.unsupported(expr)
	}
	value, errs := c.evaluate(expr)
	c.errors = append(c.errors, errs...)
	return constant(c.convert(value))
}

func mentionsEvent(expr syntax.Expr) bool {
	if reference, ok := expr.(*syntax.Reference); ok {
		return reference.Name == syntax.EventName && !reference.IsLocal
	}
	return slices.ContainsFunc(expr.Children(), mentionsEvent)
}

func (c *compiler) unsupported(expr syntax.Expr) operand {
	what := "a list or map"
	switch expr := expr.(type) {
	case *syntax.Call:
		return c.fail(expr.NameRange, "%s() cannot be applied to an event; these can: %v", expr.Name, Functions())
	case *syntax.Native:
		what = expr.Description
	}
	return c.fail(expr.Range(), "in a condition, %s cannot use the event; use contains(), or join tests with || and &&", what)
}

// convert gives null for a missing value.
func (c *compiler) convert(v syntax.Value) event.Value {
	if v.Kind >= abi.Array && c.arena == nil {
		c.arena = event.NewArena()
	}
	switch v.Kind {
	case abi.String:
		return event.String(v.Text)
	case abi.Number:
		return event.Number(v.Text)
	case abi.True, abi.False:
		return event.Bool(v.Kind == abi.True)
	case abi.Array:
		list := c.arena.Array()
		for _, item := range v.Items {
			list = c.arena.Append(list, c.convert(item))
		}
		return list
	case abi.Object:
		object := c.arena.Object()
		for i, item := range v.Items {
			object = c.arena.Put(object, v.Keys[i].Text, c.convert(item))
		}
		return object
	}
	return event.Null()
}

func (c *compiler) traverse(o operand, steps []syntax.Step) operand {
	for _, step := range steps {
		if step.Key.Kind == abi.Missing {
			c.fail(step.Key.Range, "this value is out of range")
		}
		o = c.index(o, c.recordConstant(c.convert(step.Key)))
	}
	return o
}

func (c *compiler) index(collection, key operand) operand {
	c.record("[]", 2)
	if collection.isField && key.isConstant && isKey(key.value) {
		return field(append(slices.Clip(collection.path), key.value.Text()))
	}
	getCollection := collection.asGetter()
	getKey := key.asGetter()
	isEvent := collection.isField && len(collection.path) == 0
	return operand{get: func(s *state, e *event.Event) event.Value {
		key := getKey(s, e)
		if !isKey(key) {
			return event.Value{}
		}
		if isEvent && key.Text() == event.KeyMetadata {
			return e.Metadata()
		}
		v := getCollection(s, e)
		if v.Kind() != abi.Array {
			return v.Get(key.Text())
		}
		if i, err := strconv.Atoi(key.Text()); err == nil {
			return v.Index(i)
		}
		return event.Value{}
	}}
}

func isKey(v event.Value) bool { return v.Kind() == abi.String || v.Kind() == abi.Number }

func (c *compiler) template(expr *syntax.Template) operand {
	parts := make([]getter, len(expr.Parts))
	for i, part := range expr.Parts {
		parts[i] = c.compile(part).asGetter()
	}
	c.record("${}", len(parts))
	buffer := c.newBuffer()
	return operand{get: func(s *state, e *event.Event) event.Value {
		text := s.buffers[buffer][:0]
		for _, part := range parts {
			v := part(s, e)
			if !v.Exists() {
				return event.Null()
			}
			text = sprintf.AppendValue(text, v)
		}
		s.buffers[buffer] = text
		return event.String(event.View(text))
	}}
}

func (c *compiler) conditional(expr *syntax.Conditional) operand {
	holds := c.compile(expr.Condition).asTest()
	yes := c.compile(expr.Then).asGetter()
	no := c.compile(expr.Else).asGetter()
	c.record("?:", 3)
	return operand{get: func(s *state, e *event.Event) event.Value {
		if holds(s, e) {
			return yes(s, e)
		}
		return no(s, e)
	}}
}
