package hcl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
)

// lineWidth is the most that a list, a map or a block takes on one line, apart from what precedes it.
const lineWidth = 80

// Print writes blocks as HCL, a text for each. Each comment goes above what it stood on or before.
// It prints what package logstash makes, and so no loop.
func Print(blocks []*syntax.Block, comments []syntax.Comment) []string {
	p := &printer{comments: map[any][]string{}}
	body := &syntax.Body{Blocks: blocks}
	p.attach(anchorsOf(nil, body), comments, blocks[0])
	texts := make([]string, len(blocks))
	for i, block := range blocks {
		p.out.Reset()
		p.block(block, "")
		texts[i] = p.out.String()
	}
	return texts
}

type printer struct {
	out strings.Builder
	// comments are by the block, attribute, item or key that they go above, or by the body that they end.
	comments map[any][]string
}

// anchor is something that a comment can go above.
type anchor struct {
	node any
	at   syntax.Range
}

func anchorsOf(anchors []anchor, body *syntax.Body) []anchor {
	for _, attribute := range body.Attributes {
		anchors = append(anchors, anchor{attribute, attribute.NameRange})
		anchors = itemAnchors(anchors, attribute.Expr)
	}
	for _, block := range body.Blocks {
		anchors = anchorsOf(append(anchors, anchor{block, block.Range}), block.Body)
	}
	return anchors
}

func itemAnchors(anchors []anchor, expr syntax.Expr) []anchor {
	switch expr := expr.(type) {
	case *syntax.List:
		for _, item := range expr.Items {
			anchors = itemAnchors(append(anchors, anchor{item, item.Range()}), item)
		}
	case *syntax.Map:
		for _, entry := range expr.Entries {
			anchors = itemAnchors(append(anchors, anchor{entry.Key, entry.Key.Range()}), entry.Value)
		}
	}
	return anchors
}

// attach finds each comment's anchor. One that has none in its file goes at the end of fallback.
func (p *printer) attach(anchors []anchor, comments []syntax.Comment, fallback *syntax.Block) {
	compare := func(a anchor, at syntax.Range) int {
		return cmp.Or(strings.Compare(a.at.Filename, at.Filename), a.at.Start.Line-at.Start.Line)
	}
	slices.SortStableFunc(anchors, func(a, b anchor) int { return compare(a, b.at) })
	for _, comment := range comments {
		var node any = fallback.Body
		i, isOnLine := slices.BinarySearchFunc(anchors, comment.Range, compare)
		if i > 0 && comment.Trails && !isOnLine && anchors[i-1].at.Filename == comment.Range.Filename {
			i--
		}
		if i < len(anchors) && anchors[i].at.Filename == comment.Range.Filename {
			node = anchors[i].node
		}
		text := strings.ToValidUTF8(strings.ReplaceAll(comment.Text, "\r", " "), "\uFFFD")
		p.comments[node] = append(p.comments[node], strings.TrimSpace(text))
	}
}

func (p *printer) commentsOf(node any, indent string) string {
	var text strings.Builder
	for _, comment := range p.comments[node] {
		text.WriteString(indent + comment + "\n")
	}
	return text.String()
}

func (p *printer) block(block *syntax.Block, indent string) {
	p.out.WriteString(p.commentsOf(block, indent) + indent + block.Type)
	for _, label := range block.Labels {
		p.out.WriteString(" " + quote(label.Text))
	}
	body := block.Body
	inner := indent + "  "
	var members []member
	for _, attribute := range body.Attributes {
		members = append(members, member{attribute, attribute.Name, p.value(attribute.Expr, inner)})
	}
	if len(body.Blocks) == 0 && len(members) <= 1 && p.comments[body] == nil {
		if line, ok := p.oneLine(members); ok {
			p.out.WriteString(" " + line + "\n")
			return
		}
	}
	p.out.WriteString(" {\n" + p.lines(members, inner))
	for i, child := range body.Blocks {
		isStep := block.Type == "pipeline" || block.Type == "chain"
		if isStep && child.Type != "use" && i+len(members) > 0 {
			p.out.WriteString("\n")
		}
		p.block(child, inner)
	}
	p.out.WriteString(p.commentsOf(body, inner) + indent + "}\n")
}

// member is an attribute or a map's entry, with its value printed.
type member struct {
	node        any
	name, value string
}

// oneLine returns members in braces, if they fit on a line and have no comments.
func (p *printer) oneLine(members []member) (string, bool) {
	if len(members) == 0 {
		return "{}", true
	}
	var texts []string
	for _, m := range members {
		if p.comments[m.node] != nil {
			return "", false
		}
		texts = append(texts, m.name+" = "+m.value)
	}
	line := "{ " + strings.Join(texts, ", ") + " }"
	return line, len(line) <= lineWidth && !strings.Contains(line, "\n")
}

// lines aligns the equals signs of each run of members that take one line.
func (p *printer) lines(members []member, indent string) string {
	var text strings.Builder
	for len(members) > 0 {
		count := slices.IndexFunc(members, func(m member) bool { return strings.Contains(m.value, "\n") })
		if count < 0 {
			count = len(members)
		}
		run := members[:max(count, 1)]
		members = members[len(run):]
		width := 0
		for _, m := range run {
			width = max(width, utf8.RuneCountInString(m.name))
		}
		for _, m := range run {
			fmt.Fprintf(&text, "%s%s%-*s = %s\n", p.commentsOf(m.node, indent), indent, width, m.name, m.value)
		}
	}
	return text.String()
}

// value is expr for what ends its line, and so may be a heredoc.
func (p *printer) value(expr syntax.Expr, indent string) string {
	if literal, ok := expr.(*syntax.Literal); ok && literal.Value.Kind == abi.String && fitsHeredoc(literal.Value.Text) {
		return "<<EOT\n" + literal.Value.Text + "\nEOT"
	}
	return p.expr(expr, indent)
}

func (p *printer) expr(expr syntax.Expr, indent string) string {
	switch expr := expr.(type) {
	case *syntax.Literal:
		if expr.Value.Kind == abi.String {
			return quote(expr.Value.Text)
		}
		return expr.Value.Text
	case *syntax.Template:
		return p.template(expr)
	case *syntax.List:
		return p.list(expr, indent)
	case *syntax.Map:
		return p.object(expr, indent)
	case *syntax.Reference:
		text := expr.Name
		for _, step := range expr.Steps {
			if step.IsDotted {
				text += "." + step.Key.Text
			} else {
				text += "[" + quote(step.Key.Text) + "]"
			}
		}
		return text
	case *syntax.Call:
		var args []string
		for _, arg := range expr.Args {
			args = append(args, p.expr(arg, indent))
		}
		return expr.Name + "(" + strings.Join(args, ", ") + ")"
	case *syntax.Unary:
		return expr.Operator + p.operand(expr.Operand, rankOf(expr), indent)
	case *syntax.Binary:
		return p.operand(expr.Left, rankOf(expr), indent) + " " + expr.Operator + " " + p.operand(expr.Right, rankOf(expr)+1, indent)
	case *syntax.Group:
		if strings.ContainsAny(expr.Spelling, "\n#") {
			return "(" + expr.Spelling + ")"
		}
		return expr.Spelling
	}
	panic(fmt.Sprintf("hcl: cannot print a %T", expr))
}

// rankOf is higher for what binds more tightly.
func rankOf(expr syntax.Expr) int {
	binary, ok := expr.(*syntax.Binary)
	if !ok {
		return 5
	}
	return cmp.Or(map[string]int{"||": 1, "&&": 2, "==": 3, "!=": 3}[binary.Operator], 4)
}

func (p *printer) operand(expr syntax.Expr, rank int, indent string) string {
	if rankOf(expr) < rank {
		return "(" + p.expr(expr, indent) + ")"
	}
	return p.expr(expr, indent)
}

func (p *printer) template(expr *syntax.Template) string {
	var text strings.Builder
	for _, part := range expr.Parts {
		literal, ok := part.(*syntax.Literal)
		if !ok {
			text.WriteString("${" + p.expr(part, "") + "}")
			continue
		}
		escaped := escape(literal.Value.Text, true)
		// Before "${", a dollar sign would make that plain text.
		if before, found := strings.CutSuffix(escaped, "$"); found {
			escaped = before + `\u0024`
		}
		text.WriteString(escaped)
	}
	return `"` + text.String() + `"`
}

func (p *printer) list(expr *syntax.List, indent string) string {
	inner := indent + "  "
	var items []string
	var lines strings.Builder
	isPlain := true
	for _, item := range expr.Items {
		text := p.expr(item, inner)
		items = append(items, text)
		lines.WriteString(p.commentsOf(item, inner) + inner + text + ",\n")
		isPlain = isPlain && p.comments[item] == nil && !strings.Contains(text, "\n")
	}
	if line := strings.Join(items, ", "); isPlain && (len(line) <= lineWidth || len(items) == 1) {
		return "[" + line + "]"
	}
	return "[\n" + lines.String() + indent + "]"
}

func (p *printer) object(expr *syntax.Map, indent string) string {
	var members []member
	for _, entry := range expr.Entries {
		name := p.expr(entry.Key, "")
		if key, ok := entry.Key.(*syntax.Literal); ok && isBareKey(key.Value.Text) {
			name = key.Value.Text
		}
		members = append(members, member{entry.Key, name, p.value(entry.Value, indent+"  ")})
	}
	if line, ok := p.oneLine(members); ok {
		return line
	}
	return "{\n" + p.lines(members, indent+"  ") + indent + "}"
}

func isBareKey(key string) bool {
	isASCII := !strings.ContainsFunc(key, func(r rune) bool { return r > unicode.MaxASCII })
	return isASCII && syntax.IsIdentifier(key) && !slices.Contains([]string{"for", "true", "false", "null"}, key)
}
