package hcl

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
)

// evaluator has the HCL library evaluate the expressions of one file.
type evaluator struct {
	// originals has the library's expression for each one in the tree.
	originals map[syntax.Expr]hclsyntax.Expression
	// variables keeps each variable once it is converted, since it may be large and used often.
	variables map[string]cty.Value
}

func (e *evaluator) compute(expr syntax.Expr, scope syntax.Scope) (syntax.Value, []syntax.Error) {
	ctx := &hcl.EvalContext{
		Variables: map[string]cty.Value{syntax.VariableName: e.variablesOf(expr, scope)},
		Functions: map[string]function.Function{},
	}
	for _, name := range scope.Functions {
		ctx.Functions[name] = newFunction(name, scope)
	}
	result, diags := e.originals[expr].Value(ctx)
	if diags.HasErrors() {
		return syntax.Value{}, errorsOf(diags)
	}
	v, ok := fromCty(result, expr.Range())
	if !ok {
		return syntax.Value{}, []syntax.Error{{Range: expr.Range(), Message: "this value is out of range"}}
	}
	return v, nil
}

// variablesOf returns an object of the variables that expr uses.
func (e *evaluator) variablesOf(expr syntax.Expr, scope syntax.Scope) cty.Value {
	if scope.Variable == nil {
		return cty.EmptyObjectVal
	}
	used := map[string]cty.Value{}
	syntax.Walk(expr, func(expr syntax.Expr) {
		reference, ok := expr.(*syntax.Reference)
		if !ok || reference.Name != syntax.VariableName || len(reference.Steps) == 0 {
			return
		}
		name := reference.Steps[0].Key.Text
		v, ok := scope.Variable(name)
		if !ok {
			return
		}
		if _, isConverted := e.variables[name]; !isConverted {
			e.variables[name] = toCty(v)
		}
		used[name] = e.variables[name]
	})
	return cty.ObjectVal(used)
}

func newFunction(name string, scope syntax.Scope) function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Name: "argument", Type: cty.String},
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(values []cty.Value, _ cty.Type) (cty.Value, error) {
			args := make([]syntax.Value, len(values))
			for i, value := range values {
				args[i] = syntax.String(value.AsString(), syntax.Range{})
			}
			result, err := scope.Call(name, args)
			return toCty(result), err
		},
	})
}

func toCty(v syntax.Value) cty.Value {
	switch v.Kind {
	case abi.True, abi.False:
		return cty.BoolVal(v.Kind == abi.True)
	case abi.String:
		return cty.StringVal(v.Text)
	case abi.Number:
		if number, err := cty.ParseNumberVal(v.Text); err == nil {
			return number
		}
	case abi.Array:
		items := make([]cty.Value, len(v.Items))
		for i, item := range v.Items {
			items[i] = toCty(item)
		}
		return cty.TupleVal(items)
	case abi.Object:
		members := make(map[string]cty.Value, len(v.Items))
		for i, item := range v.Items {
			members[v.Keys[i].Text] = toCty(item)
		}
		return cty.ObjectVal(members)
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

// fromCty returns a missing value, and false, for one that JSON cannot hold.
func fromCty(v cty.Value, at syntax.Range) (syntax.Value, bool) {
	switch t := v.Type(); {
	case v.IsNull():
		return syntax.Value{Kind: abi.Null, Range: at}, true
	case !v.IsKnown():
		return syntax.Value{Range: at}, false
	case t == cty.Bool:
		return syntax.Bool(v.True(), at), true
	case t == cty.String:
		return syntax.String(v.AsString(), at), true
	case t == cty.Number:
		return syntax.Number(v.AsBigFloat(), at)
	}
	collection := syntax.Value{Kind: abi.Array, Range: at}
	if v.Type().IsObjectType() || v.Type().IsMapType() {
		collection.Kind = abi.Object
	}
	for it := v.ElementIterator(); it.Next(); {
		key, element := it.Element()
		item, ok := fromCty(element, at)
		if !ok {
			return item, false
		}
		collection.Items = append(collection.Items, item)
		if collection.Kind == abi.Object {
			collection.Keys = append(collection.Keys, syntax.String(key.AsString(), at))
		}
	}
	return collection, true
}
