package logstash

import (
	"fmt"
	"unicode/utf16"

	"golang.org/x/text/unicode/norm"

	"slices"
	"strings"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
)

// condition returns an expression that is true when Logstash's condition is.
func (t *translator) condition(c *condition) syntax.Expr {
	node := syntax.Node{At: c.at}
	not := func(operand syntax.Expr) syntax.Expr {
		return &syntax.Unary{Node: node, Operator: "!", Operand: operand}
	}
	if c.operator == "!" {
		return not(t.condition(c.operands[0]))
	}
	if c.left == nil {
		operator := map[string]string{"and": "&&", "nand": "&&", "or": "||", "xor": "!="}[c.operator]
		both := &syntax.Binary{Node: node, Operator: operator, Left: t.condition(c.operands[0]), Right: t.condition(c.operands[1])}
		if c.operator == "nand" {
			return not(both)
		}
		return both
	}
	left := t.operand(c.left)
	switch c.operator {
	case "":
		return call("truthy", c.at, left)
	case "in":
		return t.in(c, left)
	case "not in":
		return not(t.in(c, left))
	case "=~":
		return t.matches(c, left)
	case "!~":
		return not(t.matches(c, left))
	}
	return &syntax.Binary{Node: node, Operator: c.operator, Left: left, Right: t.operand(c.right)}
}

func (t *translator) in(c *condition, left syntax.Expr) syntax.Expr {
	if c.right.kind == selector && strings.ContainsAny(c.right.items[0].text[:1], `"'`) {
		t.note(c.right.at, `As in Logstash, a list of one in a condition is read as a field, and so holds nothing; "==" compares with one value`)
	}
	return call("isin", c.at, left, t.operand(c.right))
}

func (t *translator) matches(c *condition, left syntax.Expr) syntax.Expr {
	if c.right.kind != pattern && c.right.kind != text {
		t.fail(c.right.at, "%s needs a /pattern/ or a string on its right", c.operator)
		return syntax.NewText("", c.right.at)
	}
	return call("matches", c.at, left, substitute(c.right))
}

func (t *translator) operand(v *value) syntax.Expr {
	switch v.kind {
	case pattern:
		t.fail(v.at, "a pattern belongs on the right of =~ or !~")
		return syntax.NewText("", v.at)
	case selector:
		field := &syntax.Reference{Node: syntax.Node{At: v.at}, Name: syntax.EventName}
		for _, key := range v.items {
			field.Steps = append(field.Steps, syntax.Step{Key: syntax.String(key.text, key.at), IsDotted: isWord(key.text)})
		}
		return field
	case text:
		// HCL would compose such text in a converted condition, but leaves JSON's escapes alone.
		if !v.hasPlaceholder() && !norm.NFC.IsNormalString(v.text) {
			return call("jsondecode", v.at, syntax.NewText(asciiJSON(v.text), v.at))
		}
	case list:
		items := &syntax.List{Node: syntax.Node{At: v.at}}
		for _, item := range v.items {
			items.Items = append(items.Items, t.operand(item))
		}
		return items
	}
	return t.expr(v)
}

func asciiJSON(text string) string {
	quoted := []byte{'"'}
	for _, unit := range utf16.Encode([]rune(text)) {
		quoted = fmt.Appendf(quoted, `\u%04x`, unit)
	}
	return string(append(quoted, '"'))
}

func isWord(name string) bool {
	return name != "" && !isDigit(name[0]) && !slices.ContainsFunc([]byte(name), func(b byte) bool { return !isWordByte(b) })
}

func call(name string, at syntax.Range, args ...syntax.Expr) syntax.Expr {
	return &syntax.Call{Node: syntax.Node{At: at}, Name: name, NameRange: at, Args: args}
}
