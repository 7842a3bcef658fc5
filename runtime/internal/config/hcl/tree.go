package hcl

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

var operators = map[*hclsyntax.Operation]string{
	hclsyntax.OpLogicalOr:          "||",
	hclsyntax.OpLogicalAnd:         "&&",
	hclsyntax.OpLogicalNot:         "!",
	hclsyntax.OpEqual:              "==",
	hclsyntax.OpNotEqual:           "!=",
	hclsyntax.OpGreaterThan:        ">",
	hclsyntax.OpGreaterThanOrEqual: ">=",
	hclsyntax.OpLessThan:           "<",
	hclsyntax.OpLessThanOrEqual:    "<=",
	hclsyntax.OpAdd:                "+",
	hclsyntax.OpSubtract:           "-",
	hclsyntax.OpNegate:             "-",
	hclsyntax.OpMultiply:           "*",
	hclsyntax.OpDivide:             "/",
	hclsyntax.OpModulo:             "%",
}

// treeBuilder turns the HCL library's tree into that of package syntax.
type treeBuilder struct {
	text      []byte
	literals  literals
	originals map[syntax.Expr]hclsyntax.Expression
	// locals are the names that the for expressions around the current one declare.
	locals []string
}

func rangeOf(r hcl.Range) syntax.Range {
	return syntax.Range{
		Filename: r.Filename,
		Start:    syntax.Pos{Line: r.Start.Line, Byte: r.Start.Byte},
		End:      syntax.Pos{Line: r.End.Line, Byte: r.End.Byte},
	}
}

func (b *treeBuilder) body(original *hclsyntax.Body) *syntax.Body {
	body := new(syntax.Body)
	for name, attribute := range original.Attributes {
		body.Attributes = append(body.Attributes, &syntax.Attribute{
			Name:      name,
			Expr:      b.expr(attribute.Expr),
			NameRange: rangeOf(attribute.NameRange),
			Range:     rangeOf(attribute.SrcRange),
		})
	}
	slices.SortFunc(body.Attributes, func(x, y *syntax.Attribute) int { return x.Range.Start.Byte - y.Range.Start.Byte })
	for _, block := range original.Blocks {
		body.Blocks = append(body.Blocks, b.block(block))
	}
	return body
}

func (b *treeBuilder) block(original *hclsyntax.Block) *syntax.Block {
	block := &syntax.Block{
		Type:      original.Type,
		Body:      b.body(original.Body),
		TypeRange: rangeOf(original.TypeRange),
		Range:     rangeOf(original.DefRange()),
	}
	for i, at := range original.LabelRanges {
		text, isQuoted := b.literals.at(at)
		if !isQuoted {
			text = original.Labels[i]
		}
		block.Labels = append(block.Labels, syntax.Label{Text: text, Range: rangeOf(at)})
	}
	return block
}

func (b *treeBuilder) exprs(originals ...hclsyntax.Expression) (exprs []syntax.Expr) {
	for _, original := range originals {
		exprs = append(exprs, b.expr(original))
	}
	return exprs
}

// expr returns nil for an optional part that is not written.
func (b *treeBuilder) expr(original hclsyntax.Expression) syntax.Expr {
	if original == nil {
		return nil
	}
	expr := b.build(original, syntax.Node{At: rangeOf(original.Range())})
	b.originals[expr] = original
	return expr
}

func (b *treeBuilder) build(original hclsyntax.Expression, node syntax.Node) syntax.Expr {
	switch e := original.(type) {
	case *hclsyntax.LiteralValueExpr:
		return &syntax.Literal{Node: node, Value: b.literal(e)}
	case *hclsyntax.TemplateExpr:
		return &syntax.Template{Node: node, Parts: b.exprs(e.Parts...)}
	case *hclsyntax.TemplateWrapExpr:
		return &syntax.Group{Node: node, Inner: b.expr(e.Wrapped), IsQuoted: true}
	case *hclsyntax.ParenthesesExpr:
		return &syntax.Group{Node: node, Inner: b.expr(e.Expression)}
	case *hclsyntax.TupleConsExpr:
		return &syntax.List{Node: node, Items: b.exprs(e.Exprs...)}
	case *hclsyntax.ObjectConsExpr:
		return &syntax.Map{Node: node, Entries: b.entries(e)}
	case *hclsyntax.ScopeTraversalExpr:
		name := e.Traversal.RootName()
		return &syntax.Reference{Node: node, Name: name, Steps: b.steps(e.Traversal), IsLocal: slices.Contains(b.locals, name)}
	case *hclsyntax.RelativeTraversalExpr:
		return &syntax.Selection{Node: node, Source: b.expr(e.Source), Steps: b.steps(e.Traversal)}
	case *hclsyntax.IndexExpr:
		return &syntax.Index{Node: node, Collection: b.expr(e.Collection), Key: b.expr(e.Key)}
	case *hclsyntax.UnaryOpExpr:
		return &syntax.Unary{Node: node, Operator: operators[e.Op], Operand: b.expr(e.Val)}
	case *hclsyntax.BinaryOpExpr:
		return &syntax.Binary{Node: node, Operator: operators[e.Op], Left: b.expr(e.LHS), Right: b.expr(e.RHS)}
	case *hclsyntax.ConditionalExpr:
		return &syntax.Conditional{Node: node, Condition: b.expr(e.Condition), Then: b.expr(e.TrueResult), Else: b.expr(e.FalseResult)}
	case *hclsyntax.FunctionCallExpr:
		return &syntax.Call{Node: node, Name: e.Name, NameRange: rangeOf(e.NameRange), Args: b.exprs(e.Args...), ExpandsLast: e.ExpandFinal}
	case *hclsyntax.ForExpr:
		return b.loop(e, node)
	case *hclsyntax.TemplateJoinExpr:
		return &syntax.Join{Node: node, List: b.expr(e.Tuple)}
	case *hclsyntax.SplatExpr:
		return &syntax.Splat{Node: node, Source: b.expr(e.Source), Each: b.expr(e.Each)}
	case *hclsyntax.AnonSymbolExpr:
		return &syntax.SplatItem{Node: node}
	}
	return &syntax.Native{Node: node, Description: "this kind of expression"}
}

// literal also replaces masked text in the original, which the library may yet evaluate.
func (b *treeBuilder) literal(original *hclsyntax.LiteralValueExpr) syntax.Value {
	at := original.Range()
	if original.Val.Type() == cty.String {
		original.Val = b.unmask(original.Val, at)
		// The text is not taken from Val, since cty changes it to Unicode's normal form.
		text, _ := b.literals.at(at)
		return syntax.String(text, rangeOf(at))
	}
	// A number keeps the spelling that it has in the file, if JSON allows that spelling.
	if spelling := at.SliceBytes(b.text); event.IsNumber(event.View(spelling)) {
		return syntax.Value{Kind: abi.Number, Text: string(spelling), Range: rangeOf(at)}
	}
	v, _ := fromCty(original.Val, rangeOf(at))
	return v
}

func (b *treeBuilder) unmask(v cty.Value, at hcl.Range) cty.Value {
	if text, ok := b.literals.at(at); ok && v.Type() == cty.String {
		return cty.StringVal(text)
	}
	return v
}

func (b *treeBuilder) entries(original *hclsyntax.ObjectConsExpr) []syntax.Entry {
	entries := make([]syntax.Entry, len(original.Items))
	for i, item := range original.Items {
		key := item.KeyExpr.(*hclsyntax.ObjectConsKeyExpr)
		if word := hcl.ExprAsKeyword(key.Wrapped); word != "" && !key.ForceNonLiteral {
			entries[i].Key = &syntax.Word{Node: syntax.Node{At: rangeOf(key.Range())}, Text: word}
		} else {
			entries[i].Key = b.expr(key.Wrapped)
		}
		entries[i].Value = b.expr(item.ValueExpr)
	}
	return entries
}

// steps also replaces masked keys in the original.
func (b *treeBuilder) steps(original hcl.Traversal) (steps []syntax.Step) {
	for i, step := range original {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			steps = append(steps, syntax.Step{Key: syntax.String(step.Name, rangeOf(step.SrcRange)), IsDotted: true})
		case hcl.TraverseIndex:
			step.Key = b.unmask(step.Key, step.SrcRange)
			original[i] = step
			key, _ := fromCty(step.Key, rangeOf(step.SrcRange))
			steps = append(steps, syntax.Step{Key: key})
		}
	}
	return steps
}

func (b *treeBuilder) loop(original *hclsyntax.ForExpr, node syntax.Node) *syntax.For {
	loop := &syntax.For{Node: node, KeyName: original.KeyVar, ValueName: original.ValVar, Groups: original.Group}
	loop.Collection = b.expr(original.CollExpr)
	outer := b.locals
	b.locals = append(b.locals, original.KeyVar, original.ValVar)
	loop.Key = b.expr(original.KeyExpr)
	loop.Item = b.expr(original.ValExpr)
	loop.Condition = b.expr(original.CondExpr)
	b.locals = outer
	return loop
}
