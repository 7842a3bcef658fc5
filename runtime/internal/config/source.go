package config

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileBytes = 2 << 20
	maxNesting   = 100
	// maxOperators bounds the other way to a deep tree: a long chain of operators.
	maxOperators = 1000
	// maxDigits is within what HCL's numbers hold exactly.
	maxDigits = 150
	// maxSyntaxErrors is low since all but the first few follow from those.
	maxSyntaxErrors = 3
)

// source is one pipeline file.
type source struct {
	// name is the path as the user gave it, and dir its absolute folder.
	name, dir string
	// text has no BOM or CRLF. All ranges refer to it.
	text     []byte
	literals []literal
	// body is nil if the file does not parse.
	body *hclsyntax.Body
	// secrets are the places that messages must not quote.
	secrets []hcl.Range
}

// readText reads a file without its BOM, and with LF for CRLF.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, maxFileBytes>>20)
	}
	text, _, err = transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), text)
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), err
}

func (s *source) span(start, end int) hcl.Range {
	return hcl.Range{Filename: s.name, Start: hcl.Pos{Byte: start}, End: hcl.Pos{Byte: end}}
}

// parse sets the body of s, unless it has syntax errors.
func (l *loader) parse(s *source) {
	for i := 0; i < len(s.text); {
		r, size := utf8.DecodeRune(s.text[i:])
		if r == utf8.RuneError && size == 1 {
			l.errorf(s.span(i, i+1), "this is not UTF-8: save the file in that encoding")
			return
		}
		i += size
	}
	scan := scanner{text: s.text, fail: func(start, end int, format string, args ...any) {
		l.errorf(s.span(start, end), format, args...)
	}}
	if scan.scan(); scan.broken {
		return
	}
	s.literals = scan.literals
	masked := append(scan.masked, '\n')
	// The parser repeats whatever the lexer has to say.
	tokens, _ := hclsyntax.LexConfig(masked, s.name, hcl.InitialPos)
	if !l.checkBounds(tokens) {
		return
	}
	file, diags := hclsyntax.ParseConfig(masked, s.name, hcl.InitialPos)
	if diags.HasErrors() {
		if !l.explainHabits(tokens, diags) {
			l.add(diags[:min(len(diags), maxSyntaxErrors)])
		}
		return
	}
	s.body = file.Body.(*hclsyntax.Body)
	_ = hclsyntax.VisitAll(s.body, s.restore)
	_ = hclsyntax.VisitAll(s.body, l.concealByName)
}

// literalAt returns the decoded text of the first literal that overlaps a range.
func (s *source) literalAt(at hcl.Range) (string, bool) {
	i := sort.Search(len(s.literals), func(i int) bool { return s.literals[i].end > at.Start.Byte })
	if i == len(s.literals) || s.literals[i].start >= at.End.Byte {
		return "", false
	}
	return s.literals[i].text, true
}

// restore replaces masked text in a node with what the scanner decoded.
func (s *source) restore(node hclsyntax.Node) hcl.Diagnostics {
	unmask := func(v cty.Value, at hcl.Range) cty.Value {
		if text, ok := s.literalAt(at); ok && v.Type() == cty.String {
			return cty.StringVal(text)
		}
		return v
	}
	var steps hcl.Traversal
	switch node := node.(type) {
	case *hclsyntax.LiteralValueExpr:
		node.Val = unmask(node.Val, node.SrcRange)
	case *hclsyntax.Block:
		for i, at := range node.LabelRanges {
			if text, ok := s.literalAt(at); ok {
				node.Labels[i] = text
			}
		}
	case *hclsyntax.ScopeTraversalExpr:
		steps = node.Traversal
	case *hclsyntax.RelativeTraversalExpr:
		steps = node.Traversal
	}
	for i, step := range steps {
		if index, ok := step.(hcl.TraverseIndex); ok {
			index.Key = unmask(index.Key, index.SrcRange)
			steps[i] = index
		}
	}
	return nil
}

// checkBounds refuses what would overflow the parser's stack, or take it ages.
func (l *loader) checkBounds(tokens hclsyntax.Tokens) bool {
	type level struct {
		// operators counts those of the current expression and of the ones around it.
		operators, outer int
		endsAtNewline    bool
	}
	levels := []level{{endsAtNewline: true}}
	for _, token := range tokens {
		top := &levels[len(levels)-1]
		switch token.Type {
		case hclsyntax.TokenOBrack, hclsyntax.TokenTemplateControl:
			top.operators++
			fallthrough
		case hclsyntax.TokenOBrace, hclsyntax.TokenOParen, hclsyntax.TokenTemplateInterp:
			levels = append(levels, level{top.operators, top.operators, token.Type == hclsyntax.TokenOBrace})
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
			levels = levels[:max(1, len(levels)-1)]
		case hclsyntax.TokenComma, hclsyntax.TokenEqual:
			top.operators = top.outer
		case hclsyntax.TokenNewline:
			if top.endsAtNewline {
				top.operators = top.outer
			}
		case hclsyntax.TokenIdent:
			top.endsAtNewline = top.endsAtNewline && string(token.Bytes) != "for"
		case hclsyntax.TokenNumberLit:
			_, exponent, _ := strings.Cut(strings.ToLower(string(token.Bytes)), "e")
			if len(token.Bytes) > maxDigits || len(strings.TrimLeft(exponent, "+-")) > 3 {
				l.errorf(token.Range, "a number may have at most %d digits, and 3 in its exponent", maxDigits)
				return false
			}
		case hclsyntax.TokenOQuote, hclsyntax.TokenCQuote, hclsyntax.TokenQuotedLit, hclsyntax.TokenComment,
			hclsyntax.TokenOHeredoc, hclsyntax.TokenCHeredoc, hclsyntax.TokenStringLit, hclsyntax.TokenColon, hclsyntax.TokenDot:
		default:
			top.operators++
		}
		if len(levels) > maxNesting {
			l.errorf(token.Range, "this nests deeper than %d", maxNesting)
			return false
		}
		if top.operators > maxOperators {
			l.errorf(token.Range, "this expression has more than %d operators; contains() tests against a long list", maxOperators)
			return false
		}
	}
	return true
}

// explainHabits reports Logstash's syntax where it caused syntax errors, and says whether it did.
func (l *loader) explainHabits(tokens hclsyntax.Tokens, diags hcl.Diagnostics) (explained bool) {
	faulty := map[int]bool{}
	for _, diag := range diags {
		if diag.Subject != nil {
			faulty[diag.Subject.Start.Line] = true
		}
	}
	for i, token := range tokens[:len(tokens)-1] {
		if !faulty[token.Range.Start.Line] {
			continue
		}
		next, word := tokens[i+1].Type, string(token.Bytes)
		var advice string
		switch {
		case token.Type == hclsyntax.TokenFatArrow:
			advice = `"=>" is Logstash's syntax; did you mean "="?`
		case next == hclsyntax.TokenBitwiseNot && (word == "=" || word == "!"):
			advice = `there is no "` + word + `~" operator; did you mean matches(event.field, "pattern")?`
		case token.Type != hclsyntax.TokenIdent || next == hclsyntax.TokenEqual || next == hclsyntax.TokenFatArrow:
			continue
		case word == "if" && (next == hclsyntax.TokenOBrack || next == hclsyntax.TokenBang || i == 0 || tokens[i-1].Type == hclsyntax.TokenNewline):
			advice = `there is no "if" block; did you mean when = event.field == "value" in a plugin, or a switch?`
		case word == "and":
			advice = `there is no "and" operator; did you mean "&&"?`
		case word == "or":
			advice = `there is no "or" operator; did you mean "||"?`
		case word == "in" && i > 0 && tokens[i-1].Type == hclsyntax.TokenCQuote:
			advice = `there is no "in" operator; did you mean contains(event.field, "value")?`
		default:
			continue
		}
		l.errorf(token.Range, "%s", advice)
		explained, faulty[token.Range.Start.Line] = true, false
	}
	return explained
}
