package config

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// evaluate returns the value of an expression, or reports why it has none.
func (l *loader) evaluate(expr hclsyntax.Expression) (datum, bool) {
	faults := len(l.faults)
	if !l.checkNames(expr, false) {
		return datum{}, false
	}
	d := l.eval(expr)
	return d, len(l.faults) == faults
}

// eval leaves to HCL only what computes something new. After a fault the datum is missing.
func (l *loader) eval(expr hclsyntax.Expression) datum {
	at := expr.Range()
	switch expr := expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		return l.eval(expr.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return l.eval(expr.Wrapped)
	case *hclsyntax.TemplateExpr:
		return l.evalTemplate(expr)
	case *hclsyntax.LiteralValueExpr, *hclsyntax.UnaryOpExpr:
		s := l.sourceOf(at)
		if literal, ok := expr.(*hclsyntax.LiteralValueExpr); ok && literal.Val.Type() == cty.String {
			text, _ := s.literalAt(at)
			return datum{kind: abi.String, text: text, at: at}
		}
		if spelling := at.SliceBytes(s.text); event.IsNumber(event.View(spelling)) {
			return datum{kind: abi.Number, text: string(spelling), at: at}
		}
	case *hclsyntax.TupleConsExpr:
		return datum{kind: abi.Array, items: l.evalAll(expr.Exprs), at: at}
	case *hclsyntax.ObjectConsExpr:
		d := datum{kind: abi.Object, keys: l.checkKeys(expr), at: at}
		for _, item := range expr.Items {
			d.items = append(d.items, l.eval(item.ValueExpr))
		}
		return d
	case *hclsyntax.ScopeTraversalExpr:
		if v := l.variables[variableName(expr.Traversal)]; v != nil {
			return l.traverse(v.value, expr.Traversal[2:]).movedTo(at)
		}
	case *hclsyntax.RelativeTraversalExpr:
		return l.traverse(l.eval(expr.Source), expr.Traversal)
	case *hclsyntax.IndexExpr:
		return l.index(l.eval(expr.Collection), l.eval(expr.Key))
	case *hclsyntax.ConditionalExpr:
		return l.evalChoice(expr)
	case *hclsyntax.FunctionCallExpr:
		faults := len(l.faults)
		d, err := l.call(expr.Name, l.evalAll(expr.Args), at)
		if err != nil && len(l.faults) == faults {
			l.errorf(at, "%v", err)
		}
		return d
	}
	value, diags := expr.Value(l.context(at))
	if l.add(diags); diags.HasErrors() {
		return datum{}
	}
	d, ok := fromCty(value, at)
	if !ok {
		l.errorf(at, "this value is out of range")
		return datum{}
	}
	return d
}

func (l *loader) evalAll(exprs []hclsyntax.Expression) []datum {
	items := make([]datum, len(exprs))
	for i, expr := range exprs {
		items[i] = l.eval(expr)
	}
	return items
}

func (l *loader) evalTemplate(expr *hclsyntax.TemplateExpr) datum {
	var text strings.Builder
	for _, part := range expr.Parts {
		d := l.eval(part)
		if !d.isScalar() {
			l.refuse(d, "only text, a number or a bool can go into a string")
			return datum{}
		}
		text.WriteString(d.text)
	}
	return datum{kind: abi.String, text: text.String(), at: expr.Range()}
}

func (l *loader) evalChoice(expr *hclsyntax.ConditionalExpr) datum {
	d := l.eval(expr.Condition)
	truth, ok := parseBool(d.text)
	if !ok {
		l.refuse(d, `what stands before "?" must be true or false`)
		return datum{}
	}
	if truth {
		return l.eval(expr.TrueResult)
	}
	return l.eval(expr.FalseResult)
}

// refuse reports a datum, unless it is missing because of an earlier fault.
func (l *loader) refuse(d datum, why string) {
	if d.kind != abi.Missing {
		l.errorf(d.at, "%s", why)
	}
}

// checkKeys evaluates the keys of a map, and refuses repeated ones.
func (l *loader) checkKeys(expr *hclsyntax.ObjectConsExpr) []datum {
	keys := make([]datum, len(expr.Items))
	seen := make(map[string]hcl.Range, len(keys))
	for i, item := range expr.Items {
		key := item.KeyExpr.(*hclsyntax.ObjectConsKeyExpr)
		if word := hcl.ExprAsKeyword(key.Wrapped); word != "" && !key.ForceNonLiteral {
			keys[i] = datum{kind: abi.String, text: word}
		} else {
			keys[i] = l.eval(key.Wrapped)
		}
		keys[i].at = key.Range()
		if !keys[i].isScalar() {
			l.refuse(keys[i], `a key must be text; a field reference needs quotes, as in "[a][b]"`)
		} else if first, ok := seen[keys[i].text]; ok {
			l.errorf(key.Range(), "the key %q is already in this map, on line %d", keys[i].text, first.Start.Line)
		} else {
			seen[keys[i].text] = key.Range()
		}
	}
	return keys
}

func (l *loader) traverse(d datum, steps hcl.Traversal) datum {
	for _, step := range steps {
		d = l.index(d, datum{kind: abi.String, text: stepKey(step), at: step.SourceRange()})
	}
	return d
}

func (l *loader) index(collection, key datum) datum {
	d, ok := collection.member(key.text)
	if !ok && collection.kind != abi.Missing && key.kind != abi.Missing {
		var keys []string
		for _, known := range collection.keys {
			keys = append(keys, known.text)
		}
		l.errorf(key.at, "there is no element %q%s", key.text, suggest(key.text, keys))
	}
	return d.movedTo(key.at)
}
