package expression

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event/sprintf"
)

type compiler struct {
	ctx    *hcl.EvalContext
	result *Condition
	arena  *event.Arena
	diags  hcl.Diagnostics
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

func (c *compiler) fail(at hcl.Range, format string, args ...any) operand {
	c.diags = append(c.diags, &hcl.Diagnostic{Severity: hcl.DiagError, Summary: fmt.Sprintf(format, args...), Subject: &at})
	return constant(event.Null())
}

// detail prepares the text for a mismatch in expr.
func detail(expr hclsyntax.Expression, why string) string {
	at := expr.Range()
	return fmt.Sprintf("%s:%d: %s: %s", at.Filename, at.Start.Line, describe(expr), why)
}

func (c *compiler) newBuffer() int {
	c.result.buffers++
	return c.result.buffers - 1
}

// compile folds what does not mention the event, by the same rules that hold for events.
func (c *compiler) compile(expr hclsyntax.Expression) operand {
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

func (c *compiler) build(expr hclsyntax.Expression) operand {
	switch expr := expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		return c.compile(expr.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return c.compile(expr.Wrapped)
	case *hclsyntax.TemplateExpr:
		return c.template(expr)
	case *hclsyntax.UnaryOpExpr:
		return c.unary(expr)
	case *hclsyntax.BinaryOpExpr:
		return c.binary(expr)
	case *hclsyntax.ConditionalExpr:
		return c.choice(expr)
	case *hclsyntax.IndexExpr:
		return c.index(c.compile(expr.Collection), c.compile(expr.Key))
	case *hclsyntax.RelativeTraversalExpr:
		return c.traverse(c.compile(expr.Source), expr.Traversal)
	case *hclsyntax.ScopeTraversalExpr:
		if expr.Traversal.RootName() == Root {
			c.mentions++
			c.record(Root, 0)
			return c.traverse(field(nil), expr.Traversal[1:])
		}
	case *hclsyntax.FunctionCallExpr:
		if slices.Contains(Functions(), expr.Name) {
			return c.call(expr)
		}
	}
	if slices.ContainsFunc(expr.Variables(), func(t hcl.Traversal) bool { return t.RootName() == Root }) {
		c.mentions++
		return c.unsupported(expr)
	}
	value, diags := expr.Value(c.ctx)
	if c.diags = append(c.diags, diags...); diags.HasErrors() {
		return constant(event.Null())
	}
	return constant(c.convert(value, expr.Range()))
}

func (c *compiler) unsupported(expr hclsyntax.Expression) operand {
	what := "this kind of expression"
	switch expr := expr.(type) {
	case *hclsyntax.FunctionCallExpr:
		return c.fail(expr.NameRange, "%s() cannot be applied to an event; these can: %v", expr.Name, Functions())
	case *hclsyntax.ForExpr, *hclsyntax.TemplateJoinExpr:
		what = "a for expression"
	case *hclsyntax.SplatExpr:
		what = "a splat"
	case *hclsyntax.TupleConsExpr, *hclsyntax.ObjectConsExpr:
		what = "a list or map"
	}
	return c.fail(expr.Range(), "in a condition, %s cannot use the event; use contains(), or join tests with || and &&", what)
}

func (c *compiler) convert(v cty.Value, at hcl.Range) event.Value {
	switch t := v.Type(); {
	case v.IsNull():
		return event.Null()
	case !v.IsKnown():
	case t == cty.String:
		return event.String(v.AsString())
	case t == cty.Bool:
		return event.Bool(v.True())
	case t == cty.Number:
		if spelling, ok := Spell(v.AsBigFloat()); ok {
			return event.Number(spelling)
		}
	case v.CanIterateElements():
		if c.arena == nil {
			c.arena = event.NewArena()
		}
		isMap, result := t.IsObjectType() || t.IsMapType(), c.arena.Array()
		if isMap {
			result = c.arena.Object()
		}
		for it := v.ElementIterator(); it.Next(); {
			if key, element := it.Element(); isMap {
				result = c.arena.Put(result, key.AsString(), c.convert(element, at))
			} else {
				result = c.arena.Append(result, c.convert(element, at))
			}
		}
		return result
	}
	return c.fail(at, "this value is out of range").value
}

func (c *compiler) traverse(o operand, steps hcl.Traversal) operand {
	for _, step := range steps {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			o = c.index(o, c.recordConstant(event.String(step.Name)))
		case hcl.TraverseIndex:
			o = c.index(o, c.recordConstant(c.convert(step.Key, step.SrcRange)))
		}
	}
	return o
}

func (c *compiler) index(collection, key operand) operand {
	c.record("[]", 2)
	if collection.isField && key.isConstant && isKey(key.value) {
		return field(append(slices.Clip(collection.path), key.value.Text()))
	}
	getCollection, getKey := collection.asGetter(), key.asGetter()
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

func (c *compiler) template(expr *hclsyntax.TemplateExpr) operand {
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

func (c *compiler) choice(expr *hclsyntax.ConditionalExpr) operand {
	holds := c.compile(expr.Condition).asTest()
	yes, no := c.compile(expr.TrueResult).asGetter(), c.compile(expr.FalseResult).asGetter()
	c.record("?:", 3)
	return operand{get: func(s *state, e *event.Event) event.Value {
		if holds(s, e) {
			return yes(s, e)
		}
		return no(s, e)
	}}
}
