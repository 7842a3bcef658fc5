package expression

import (
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// describeDepth keeps descriptions short, and their total size linear.
const describeDepth = 6

// describe writes an expression out again, for messages.
func describe(expr hclsyntax.Expression) string { return describeTo(expr, describeDepth) }

func describeTo(expr hclsyntax.Expression, depth int) string {
	if depth == 0 {
		return "..."
	}
	inner := func(expr hclsyntax.Expression) string { return describeTo(expr, depth-1) }
	list := func(items []hclsyntax.Expression) string {
		var texts []string
		for _, item := range items[:min(len(items), describeDepth)] {
			texts = append(texts, inner(item))
		}
		if len(items) > describeDepth {
			texts = append(texts, "...")
		}
		return strings.Join(texts, ", ")
	}
	switch expr := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		return describeValue(expr.Val)
	case *hclsyntax.TemplateExpr:
		if expr.IsStringLiteral() {
			return describeTo(expr.Parts[0], depth)
		}
		return `"..."`
	case *hclsyntax.ScopeTraversalExpr:
		return describeSteps(expr.Traversal)
	case *hclsyntax.RelativeTraversalExpr:
		return inner(expr.Source) + describeSteps(expr.Traversal)
	case *hclsyntax.IndexExpr:
		return inner(expr.Collection) + "[" + inner(expr.Key) + "]"
	case *hclsyntax.ParenthesesExpr:
		return "(" + inner(expr.Expression) + ")"
	case *hclsyntax.UnaryOpExpr:
		return symbol(expr.Op) + inner(expr.Val)
	case *hclsyntax.BinaryOpExpr:
		return inner(expr.LHS) + " " + symbol(expr.Op) + " " + inner(expr.RHS)
	case *hclsyntax.ConditionalExpr:
		return inner(expr.Condition) + " ? " + inner(expr.TrueResult) + " : " + inner(expr.FalseResult)
	case *hclsyntax.FunctionCallExpr:
		return expr.Name + "(" + list(expr.Args) + ")"
	case *hclsyntax.TupleConsExpr:
		return "[" + list(expr.Exprs) + "]"
	}
	return "..."
}

func describeSteps(steps hcl.Traversal) string {
	var text strings.Builder
	for _, step := range steps {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			text.WriteString(step.Name)
		case hcl.TraverseAttr:
			text.WriteString("." + step.Name)
		case hcl.TraverseIndex:
			text.WriteString("[" + describeValue(step.Key) + "]")
		}
	}
	return text.String()
}

func describeValue(v cty.Value) string {
	switch {
	case v.IsNull():
		return "null"
	case !v.IsKnown():
	case v.Type() == cty.String:
		return strconv.Quote(v.AsString())
	case v.Type() == cty.Bool:
		return strconv.FormatBool(v.True())
	case v.Type() == cty.Number:
		if spelling, ok := Spell(v.AsBigFloat()); ok {
			return spelling
		}
	}
	return "..."
}

func symbol(op *hclsyntax.Operation) string {
	switch op {
	case hclsyntax.OpLogicalOr:
		return "||"
	case hclsyntax.OpLogicalAnd:
		return "&&"
	case hclsyntax.OpLogicalNot:
		return "!"
	case hclsyntax.OpEqual:
		return "=="
	case hclsyntax.OpNotEqual:
		return "!="
	case hclsyntax.OpGreaterThan:
		return ">"
	case hclsyntax.OpGreaterThanOrEqual:
		return ">="
	case hclsyntax.OpLessThan:
		return "<"
	case hclsyntax.OpLessThanOrEqual:
		return "<="
	case hclsyntax.OpAdd:
		return "+"
	case hclsyntax.OpMultiply:
		return "*"
	case hclsyntax.OpDivide:
		return "/"
	case hclsyntax.OpModulo:
		return "%"
	}
	return "-"
}
