package hcl

import (
	"bytes"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
)

// ParseEmbedded reads an expression that stands in a string of another language, at a place that includes its quotes.
// The expression is nil if there are errors.
func ParseEmbedded(text string, at syntax.Range) (syntax.Expr, []syntax.Error) {
	// What goes before the text puts it at its own line and offset.
	const opening = "x=("
	lines := at.Start.Line - 1
	padded := append(bytes.Repeat([]byte("\n"), lines), bytes.Repeat([]byte(" "), max(0, at.Start.Byte+1-lines-len(opening)))...)
	file, errs := Parse(at.Filename, append(padded, opening+text+")"...))
	if len(errs) > 0 {
		return nil, errs
	}
	if len(file.Body.Attributes) == 1 && len(file.Body.Blocks) == 0 {
		if group, ok := file.Body.Attributes[0].Expr.(*syntax.Group); ok {
			return &syntax.Group{Node: syntax.Node{At: at}, Inner: group.Inner, Spelling: text}, nil
		}
	}
	return nil, []syntax.Error{{Range: at, Message: "the parentheses in this expression do not match"}}
}
