package config

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/expression"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// expressions is value for an option that holds expressions. It adds them to block.
func (b *body) expressions(option *abi.Option, block *Block) (event.Value, bool) {
	attribute := b.attribute(option.Name)
	if attribute == nil {
		return event.Value{}, true
	}
	if literal, ok := attribute.Expr.(*syntax.Literal); ok && literal.Value.Kind == abi.Null {
		return event.Value{}, true
	}
	if !b.checkNames(attribute.Expr, true) {
		return event.Value{}, false
	}
	errorsBefore := len(b.errors)
	v := b.compileOption(option, option.Type, attribute.Expr, block)
	return v, len(b.errors) == errorsBefore
}

// compileOption compiles a part of an option that has the type t.
func (l *loader) compileOption(option *abi.Option, t abi.Type, expr syntax.Expr, block *Block) event.Value {
	if element, ok := t.List(); ok {
		items := []syntax.Expr{expr}
		if list, ok := expr.(*syntax.List); ok {
			items = list.Items
		}
		result := l.arena.Array()
		for _, item := range items {
			result = l.arena.Append(result, l.compileOption(option, element, item, block))
		}
		return result
	}
	if element, ok := t.Map(); ok {
		result := l.arena.Object()
		written, ok := expr.(*syntax.Map)
		if !ok {
			l.errorf(expr.Range(), "%s: expected a map that is written out, such as { total = event.a + event.b }", option.Name)
			return result
		}
		for _, entry := range written.Entries {
			if !l.checkNames(entry.Key, false) {
				return result
			}
		}
		for i, key := range l.evalKeys(written) {
			result = l.arena.Put(result, key.Text, l.compileOption(option, element, written.Entries[i].Value, block))
		}
		return result
	}
	compiled, errs := expression.CompileValue(expr, l.evalApart)
	if len(errs) > 0 {
		l.errors = append(l.errors, errs...)
		return event.Null()
	}
	block.Expressions[option.Name] = append(block.Expressions[option.Name], compiled)
	digest := sha256.Sum256([]byte(compiled.Canonical()))
	return event.String(hex.EncodeToString(digest[:]))
}

// checkFixedKeys refuses repeats among those keys of a map that are written out.
func (l *loader) checkFixedKeys(expr *syntax.Map) {
	fixed := &syntax.Map{Node: expr.Node}
	for _, entry := range expr.Entries {
		if isFixed(entry.Key) {
			fixed.Entries = append(fixed.Entries, entry)
		}
	}
	l.evalKeys(fixed)
}

// isFixed reports whether expr has the same value for every event and in every turn of a loop, and calls nothing.
func isFixed(expr syntax.Expr) bool {
	fixed := true
	syntax.Walk(expr, func(inner syntax.Expr) {
		switch inner := inner.(type) {
		case *syntax.Reference:
			fixed = fixed && inner.Name == syntax.VariableName && !inner.IsLocal
		case *syntax.Call:
			fixed = false
		}
	})
	return fixed
}
