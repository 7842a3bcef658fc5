package config

import (
	"slices"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// evaluate returns the value of an expression, or reports why it has none.
func (l *loader) evaluate(expr syntax.Expr) (syntax.Value, bool) {
	errorsBefore := len(l.errors)
	if !l.checkNames(expr, false) {
		return syntax.Value{}, false
	}
	v := l.eval(expr)
	return v, len(l.errors) == errorsBefore
}

// eval returns a missing value after an error. It evaluates whatever only selects
// or arranges values, so that they keep their order, spelling and places. It leaves
// operators, loops and Native expressions to the file's front end.
func (l *loader) eval(expr syntax.Expr) syntax.Value {
	at := expr.Range()
	switch expr := expr.(type) {
	case *syntax.Literal:
		if expr.Value.Kind == abi.Missing {
			l.errorf(at, "this value is out of range")
		}
		return expr.Value
	case *syntax.Unary:
		// A negative number keeps its spelling, as a positive one does.
		if spelling := l.spelling(expr); event.IsNumber(spelling) {
			return syntax.Value{Kind: abi.Number, Text: spelling, Range: at}
		}
	case *syntax.Word:
		return syntax.String(expr.Text, at)
	case *syntax.Group:
		return l.eval(expr.Inner)
	case *syntax.Template:
		return l.evalTemplate(expr)
	case *syntax.List:
		return syntax.Value{Kind: abi.Array, Items: l.evalAll(expr.Items), Range: at}
	case *syntax.Map:
		object := syntax.Value{Kind: abi.Object, Keys: l.evalKeys(expr), Range: at}
		for _, entry := range expr.Entries {
			object.Items = append(object.Items, l.eval(entry.Value))
		}
		return object
	case *syntax.Reference:
		if v := l.variables[variableName(expr)]; v != nil {
			return l.traverse(v.value, expr.Steps[1:]).MovedTo(at)
		}
	case *syntax.Selection:
		return l.traverse(l.eval(expr.Source), expr.Steps)
	case *syntax.Index:
		return l.index(l.eval(expr.Collection), l.eval(expr.Key))
	case *syntax.Conditional:
		return l.evalConditional(expr)
	case *syntax.Call:
		errorsBefore := len(l.errors)
		v, err := l.call(expr.Name, l.evalAll(expr.Args), at)
		if err != nil && len(l.errors) == errorsBefore {
			l.errorf(at, "%v", err)
		}
		return v
	}
	v, errs := l.compute(expr, l.scope(at))
	l.errors = append(l.errors, errs...)
	return v
}

// compute has the front end of an expression's file evaluate it.
func (l *loader) compute(expr syntax.Expr, scope syntax.Scope) (syntax.Value, []syntax.Error) {
	file := l.sourceOf(expr.Range()).file
	if file == nil || file.Compute == nil {
		return syntax.Value{}, []syntax.Error{{Range: expr.Range(), Message: "only a condition can use this expression"}}
	}
	return file.Compute(expr, scope)
}

// evalInCondition evaluates a constant of a condition. A language that has rules
// of its own applies them to every constant: HCL reads 1.50 as 1.5, for example.
func (l *loader) evalInCondition(expr syntax.Expr) (syntax.Value, []syntax.Error) {
	if l.sourceOf(expr.Range()).file.Compute != nil {
		return l.compute(expr, l.scope(expr.Range()))
	}
	return l.evalApart(expr)
}

// evalApart is eval, but returns its errors instead of recording them.
func (l *loader) evalApart(expr syntax.Expr) (syntax.Value, []syntax.Error) {
	errorsBefore := len(l.errors)
	v := l.eval(expr)
	errs := slices.Clone(l.errors[errorsBefore:])
	l.errors = l.errors[:errorsBefore]
	return v, errs
}

func (l *loader) evalAll(exprs []syntax.Expr) []syntax.Value {
	items := make([]syntax.Value, len(exprs))
	for i, expr := range exprs {
		items[i] = l.eval(expr)
	}
	return items
}

func (l *loader) evalTemplate(expr *syntax.Template) syntax.Value {
	var text strings.Builder
	for _, part := range expr.Parts {
		v := l.eval(part)
		if !v.IsScalar() {
			l.refuse(v, "only text, a number or a bool can go into a string")
			return syntax.Value{}
		}
		text.WriteString(v.Text)
	}
	return syntax.String(text.String(), expr.Range())
}

func (l *loader) evalConditional(expr *syntax.Conditional) syntax.Value {
	condition := l.eval(expr.Condition)
	truth, ok := parseBool(condition.Text)
	if !ok {
		l.refuse(condition, `what stands before "?" must be true or false`)
		return syntax.Value{}
	}
	if truth {
		return l.eval(expr.Then)
	}
	return l.eval(expr.Else)
}

// refuse reports a value, unless it is missing because of an earlier error.
func (l *loader) refuse(v syntax.Value, why string) {
	if v.Kind != abi.Missing {
		l.errorf(v.Range, "%s", why)
	}
}

// evalKeys evaluates the keys of a map, and refuses repeated ones.
func (l *loader) evalKeys(expr *syntax.Map) []syntax.Value {
	keys := make([]syntax.Value, len(expr.Entries))
	lines := make(map[string]int, len(keys))
	for i, entry := range expr.Entries {
		key := l.eval(entry.Key)
		key.Range = entry.Key.Range()
		if !key.IsScalar() {
			l.refuse(key, `a key must be text; a field reference needs quotes, as in "[a][b]"`)
		} else if line, ok := lines[key.Text]; ok {
			l.errorf(key.Range, "the key %q is already in this map, on line %d", key.Text, line)
		} else {
			lines[key.Text] = key.Range.Start.Line
		}
		keys[i] = key
	}
	return keys
}

func (l *loader) traverse(v syntax.Value, steps []syntax.Step) syntax.Value {
	for _, step := range steps {
		v = l.index(v, syntax.String(step.Key.Text, step.Key.Range))
	}
	return v
}

func (l *loader) index(collection, key syntax.Value) syntax.Value {
	member, ok := collection.Member(key.Text)
	if !ok && collection.Kind != abi.Missing && key.Kind != abi.Missing {
		var keys []string
		for _, known := range collection.Keys {
			keys = append(keys, known.Text)
		}
		l.errorf(key.Range, "there is no element %q%s", key.Text, suggest(key.Text, keys))
	}
	return member.MovedTo(key.Range)
}
