package expression

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// splatItem names the item of a splat among the locals. No variable can have that name.
const splatItem = "*"

// collection builds an expression that makes a list or map, or goes through one.
func (c *compiler) collection(expr syntax.Expr) operand {
	c.isMetered = true
	switch expr := expr.(type) {
	case *syntax.List:
		return c.list(expr)
	case *syntax.Map:
		return c.object(expr)
	case *syntax.For:
		return c.loop(expr)
	case *syntax.Splat:
		return c.splat(expr)
	}
	list := c.compile(expr.(*syntax.Join).List).asGetter()
	c.record("%{for}", 1)
	return operand{get: func(s *state, e *event.Event) event.Value {
		parts := list(s, e)
		if !parts.Exists() {
			return parts
		}
		return s.concatenate(itemsOf(parts))
	}}
}

func (c *compiler) compileAll(exprs []syntax.Expr) []operand {
	operands := make([]operand, len(exprs))
	for i, expr := range exprs {
		operands[i] = c.compile(expr)
	}
	return operands
}

func (c *compiler) list(expr *syntax.List) operand {
	items := gettersOf(c.compileAll(expr.Items))
	c.record("[,]", len(items))
	return operand{get: func(s *state, e *event.Event) event.Value {
		list := s.arena.Array()
		for _, item := range items {
			list = s.append(list, item(s, e))
		}
		return list
	}}
}

func (c *compiler) object(expr *syntax.Map) operand {
	parts := gettersOf(c.compileAll(expr.Children()))
	c.record("{,}", len(parts))
	badKey := detail(expr, "a key must be text or a number")
	return operand{get: func(s *state, e *event.Event) event.Value {
		object := s.arena.Object()
		for entry := range slices.Chunk(parts, 2) {
			key := entry[0](s, e)
			if !isScalar(key) {
				return s.fail(badKey)
			}
			object = s.put(object, key.Text(), entry[1](s, e))
		}
		return object
	}}
}

// declare adds a variable for what is compiled next, and returns its slot.
func (c *compiler) declare(name string) int {
	c.locals = append(c.locals, name)
	c.slots = max(c.slots, len(c.locals))
	return len(c.locals) - 1
}

func (c *compiler) local(name string) operand {
	slot := len(c.locals) - 1
	for c.locals[slot] != name {
		slot--
	}
	c.mentions++
	c.record("local"+strconv.Itoa(slot), 0)
	return operand{get: func(s *state, _ *event.Event) event.Value { return s.locals[slot] }}
}

// loop is a compiled for expression.
type loop struct {
	keySlot, valueSlot int
	namesKey, groups   bool
	collection, item   getter
	// key is nil if the result is a list, and condition if every item is kept.
	key       getter
	condition test
	site      string
}

func (c *compiler) loop(expr *syntax.For) operand {
	l := &loop{namesKey: expr.KeyName != "", groups: expr.Groups, site: siteOf(expr)}
	l.collection = c.compile(expr.Collection).asGetter()
	l.keySlot = c.declare(expr.KeyName)
	l.valueSlot = c.declare(expr.ValueName)
	l.item = c.compile(expr.Item).asGetter()
	if expr.Key != nil {
		l.key = c.compile(expr.Key).asGetter()
	}
	if expr.Condition != nil {
		l.condition = c.compile(expr.Condition).asTest()
	}
	c.locals = c.locals[:l.keySlot]
	c.record(fmt.Sprint("for", l.key != nil, l.groups), len(expr.Children()))
	return operand{get: l.run}
}

func (l *loop) run(s *state, e *event.Event) event.Value {
	collection := l.collection(s, e)
	if !collection.Exists() {
		return event.Null()
	}
	if !collection.IsContainer() {
		return s.fail(l.site + ": for needs a list or a map")
	}
	result := s.arena.Object()
	if l.key == nil {
		result = s.arena.Array()
		if collection.Kind() == abi.Object {
			collection = s.sortedByKey(collection)
		}
	}
	index := int64(-1)
	for key, value := range collection.All() {
		index++
		s.site = l.site
		s.Spend(elementWork)
		s.locals[l.valueSlot] = value
		if collection.Kind() == abi.Object {
			s.locals[l.keySlot] = event.String(key)
		} else if l.namesKey {
			s.locals[l.keySlot] = s.integer(index)
		}
		if l.condition != nil && !l.condition(s, e) {
			continue
		}
		if result = l.add(s, e, result); !result.Exists() {
			break
		}
	}
	return result
}

// add returns the result with the current item, or null after a failure.
func (l *loop) add(s *state, e *event.Event, result event.Value) event.Value {
	item := l.item(s, e)
	if l.key == nil {
		return s.append(result, item)
	}
	key := l.key(s, e)
	if !isScalar(key) {
		return s.fail(l.site + ": a key must be text or a number")
	}
	switch earlier := result.Get(key.Text()); {
	case !l.groups && earlier.Kind() == abi.Missing:
		return s.put(result, key.Text(), item)
	case !l.groups:
		return s.fail(l.site + `: two items have the same key; "..." after the value gathers them in a list`)
	case earlier.Kind() == abi.Missing:
		return s.put(result, key.Text(), s.append(s.arena.Array(), item))
	default:
		return s.arena.Put(result, key.Text(), s.append(earlier, item))
	}
}

// splat follows Terraform, where null is an empty list and any other single value a list of one.
func (c *compiler) splat(expr *syntax.Splat) operand {
	source := c.compile(expr.Source).asGetter()
	slot := c.declare(splatItem)
	each := c.compile(expr.Each).asGetter()
	c.locals = c.locals[:slot]
	c.record("[*]", 2)
	return operand{get: func(s *state, e *event.Event) event.Value {
		items := source(s, e)
		if items.Exists() && items.Kind() != abi.Array {
			items = s.append(s.arena.Array(), items)
		}
		result := s.arena.Array()
		for _, item := range items.All() {
			s.locals[slot] = item
			result = s.append(result, each(s, e))
		}
		return result
	}}
}

func isScalar(v event.Value) bool { return v.Exists() && !v.IsContainer() }

func itemsOf(collection event.Value) []event.Value {
	items := make([]event.Value, 0, collection.Len())
	for _, item := range collection.All() {
		items = append(items, item)
	}
	return items
}

func (s *state) listOf(items []event.Value) event.Value {
	list := s.arena.Array()
	for _, item := range items {
		list = s.append(list, item)
	}
	return list
}

func (s *state) sortedByKey(object event.Value) event.Value {
	keys := make([]string, 0, object.Len())
	for key := range object.All() {
		keys = append(keys, key)
	}
	s.afford(elementBytes * len(keys))
	slices.Sort(keys)
	sorted := s.arena.Object()
	for _, key := range keys {
		sorted = s.arena.Put(sorted, key, object.Get(key))
	}
	return sorted
}
