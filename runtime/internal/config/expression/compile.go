package expression

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event/sprintf"
)

type compiler struct {
	evaluate Evaluate
	// isValue says that the result is a value, not a condition.
	isValue bool
	arena   *event.Arena
	errors  []syntax.Error
	// mentions counts the references so far to what changes: the event, the clock and the variables of loops.
	mentions int
	// locals are the variables of the loops around the current expression, by slot. slots is the most so far.
	locals    []string
	slots     int
	isMetered bool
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
func detail(expr syntax.Expr, why string) string { return siteOf(expr) + ": " + why }

func siteOf(expr syntax.Expr) string {
	at := expr.Range()
	return fmt.Sprintf("%s:%d: %s", at.Filename, at.Start.Line, describe(expr))
}

// hint is detail for a comparison of different types. That is worth a warning
// in a condition, but in a value it is plain false, as in `if value != ""`.
func (c *compiler) hint(expr syntax.Expr, why string) string {
	if c.isValue || len(c.locals) > 0 {
		return ""
	}
	return detail(expr, why)
}

// constants returns the arena of the values that are known before any event.
func (c *compiler) constants() *event.Arena {
	if c.arena == nil {
		c.arena = event.NewArena()
	}
	return c.arena
}

// compile builds an expression. If it does not mention the event, it is evaluated
// now, by the same rules that hold for events, and becomes a constant.
func (c *compiler) compile(expr syntax.Expr) operand {
	mentioned := c.mentions
	recorded := len(c.canonical)
	wasMetered := c.isMetered
	o := c.build(expr)
	if c.mentions > mentioned {
		return o
	}
	c.canonical = c.canonical[:recorded]
	if o.isConstant {
		return c.recordConstant(o.value)
	}
	c.isMetered = wasMetered
	s := newLimitedState(c.slots, nil)
	result := event.Null()
	s.withinLimits(c.constants(), func() { result = o.asGetter()(s, nil) })
	c.arena.Freeze()
	switch _, isCall := expr.(*syntax.Call); {
	case s.failure == "":
	case isCall || c.isValue:
		at := expr.Range()
		c.fail(at, "%s", strings.TrimPrefix(s.failure, fmt.Sprintf("%s:%d: ", at.Filename, at.Start.Line)))
	default:
		c.fail(expr.Range(), "the types in %s do not fit; number() turns text into a number", describe(expr))
	}
	return c.recordConstant(result)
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
		if expr.IsLocal {
			return c.traverse(c.local(expr.Name), expr.Steps)
		}
		if expr.Name == syntax.EventName {
			c.mentions++
			c.record(syntax.EventName, 0)
			return c.traverse(field(nil), expr.Steps)
		}
	case *syntax.SplatItem:
		return c.local(splatItem)
	case *syntax.Word:
		return constant(event.String(expr.Text))
	case *syntax.List, *syntax.Map, *syntax.For, *syntax.Splat, *syntax.Join:
		if c.isValue || len(c.locals) > 0 || needsCompiler(expr) {
			return c.collection(expr)
		}
	case *syntax.Call:
		if f := functionNamed(expr.Name); f != nil {
			return c.call(f, expr)
		}
	}
	if needsCompiler(expr) || len(c.locals) > 0 && mentions(expr, isLocal) {
		c.mentions++
		return c.unsupported(expr)
	}
	value, errs := c.evaluate(expr)
	c.errors = append(c.errors, errs...)
	return constant(c.convert(value))
}

// mentions reports whether anything in expr passes a test.
func mentions(expr syntax.Expr, is func(syntax.Expr) bool) (found bool) {
	syntax.Walk(expr, func(inner syntax.Expr) { found = found || is(inner) })
	return found
}

func isLocal(expr syntax.Expr) bool {
	reference, ok := expr.(*syntax.Reference)
	return ok && reference.IsLocal
}

// needsCompiler reports whether expr uses the event or a function of this package.
func needsCompiler(expr syntax.Expr) bool {
	return mentions(expr, func(inner syntax.Expr) bool {
		switch inner := inner.(type) {
		case *syntax.Reference:
			return inner.Name == syntax.EventName && !inner.IsLocal
		case *syntax.Call:
			return functionNamed(inner.Name) != nil
		}
		return false
	})
}

func (c *compiler) unsupported(expr syntax.Expr) operand {
	if call, ok := expr.(*syntax.Call); ok {
		return c.fail(call.NameRange, "%s() cannot be applied to an event or to the result of a function: it is read once, as the file loads", call.Name)
	}
	return c.fail(expr.Range(), "this kind of expression cannot use the event")
}

// convert gives null for a missing value.
func (c *compiler) convert(v syntax.Value) event.Value {
	switch v.Kind {
	case abi.String:
		return event.String(v.Text)
	case abi.Number:
		return event.Number(v.Text)
	case abi.True, abi.False:
		return event.Bool(v.Kind == abi.True)
	case abi.Array:
		list := c.constants().Array()
		for _, item := range v.Items {
			list = c.arena.Append(list, c.convert(item))
		}
		return list
	case abi.Object:
		object := c.constants().Object()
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
	c.isMetered = true
	return operand{get: func(s *state, e *event.Event) event.Value {
		from := len(s.stack)
		values := s.push(parts, e)
		s.stack = s.stack[:from]
		return s.concatenate(values)
	}}
}

// push evaluates operands onto the stack, and returns their values.
func (s *state) push(operands []getter, e *event.Event) []event.Value {
	from := len(s.stack)
	for _, get := range operands {
		v := get(s, e)
		s.stack = append(s.stack, v)
	}
	return s.stack[from:]
}

// concatenate gives null if any part is.
func (s *state) concatenate(parts []event.Value) event.Value {
	text := s.scratch[:0]
	for _, part := range parts {
		if !part.Exists() {
			return event.Null()
		}
		text = sprintf.AppendValue(text, part)
		if len(text) > s.MaxBytes {
			s.Exhausted()
		}
	}
	return s.text(text)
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
