package expression

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
)

// describeDepth keeps descriptions short, and their total size linear.
const describeDepth = 6

// describe writes an expression out again, for messages.
func describe(expr syntax.Expr) string { return describeTo(expr, describeDepth) }

func describeTo(expr syntax.Expr, depth int) string {
	if depth == 0 {
		return "..."
	}
	inner := func(expr syntax.Expr) string { return describeTo(expr, depth-1) }
	list := func(items []syntax.Expr) string {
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
	case *syntax.Literal:
		return describeValue(expr.Value)
	case *syntax.Template:
		if len(expr.Parts) == 1 && len(expr.Parts[0].Children()) == 0 && IsText(expr.Parts[0]) {
			return describeTo(expr.Parts[0], depth)
		}
		return `"..."`
	case *syntax.Reference:
		return expr.Name + describeSteps(expr.Steps)
	case *syntax.Selection:
		return inner(expr.Source) + describeSteps(expr.Steps)
	case *syntax.Index:
		return inner(expr.Collection) + "[" + inner(expr.Key) + "]"
	case *syntax.Group:
		if !expr.IsQuoted {
			return "(" + inner(expr.Inner) + ")"
		}
	case *syntax.Unary:
		return expr.Operator + inner(expr.Operand)
	case *syntax.Binary:
		return inner(expr.Left) + " " + expr.Operator + " " + inner(expr.Right)
	case *syntax.Conditional:
		return inner(expr.Condition) + " ? " + inner(expr.Then) + " : " + inner(expr.Else)
	case *syntax.Call:
		return expr.Name + "(" + list(expr.Args) + ")"
	case *syntax.For:
		return "for ... in " + inner(expr.Collection)
	case *syntax.List:
		return "[" + list(expr.Items) + "]"
	}
	return "..."
}

func describeSteps(steps []syntax.Step) string {
	var text strings.Builder
	for _, step := range steps {
		if step.IsDotted {
			text.WriteString("." + step.Key.Text)
		} else {
			text.WriteString("[" + describeValue(step.Key) + "]")
		}
	}
	return text.String()
}

func describeValue(v syntax.Value) string {
	switch v.Kind {
	case abi.Null:
		return "null"
	case abi.String:
		return strconv.Quote(v.Text)
	case abi.True, abi.False:
		return v.Text
	case abi.Number:
		// A number is shown as conditions use it: 1e3 as 1000.
		parsed, _, err := big.ParseFloat(v.Text, 10, syntax.Precision, big.ToNearestEven)
		if err != nil {
			break
		}
		if number, ok := syntax.Number(parsed, v.Range); ok {
			return number.Text
		}
	}
	return "..."
}
