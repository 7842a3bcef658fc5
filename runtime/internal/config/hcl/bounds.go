package hcl

import (
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
)

const (
	maxNesting = 100
	// maxOperators bounds the other way to a deep tree: a long chain of operators.
	maxOperators = 1000
)

// checkBounds refuses what would overflow the parser's stack or take it very long, and reports whether the file may be parsed.
func (p *parser) checkBounds(tokens hclsyntax.Tokens) bool {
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
			if len(token.Bytes) > syntax.MaxDigits || len(strings.TrimLeft(exponent, "+-")) > 3 {
				p.errorf(rangeOf(token.Range), "a number may have at most %d digits, and 3 in its exponent", syntax.MaxDigits)
				return false
			}
		case hclsyntax.TokenOQuote, hclsyntax.TokenCQuote, hclsyntax.TokenQuotedLit, hclsyntax.TokenComment,
			hclsyntax.TokenOHeredoc, hclsyntax.TokenCHeredoc, hclsyntax.TokenStringLit, hclsyntax.TokenColon, hclsyntax.TokenDot:
		default:
			top.operators++
		}
		if len(levels) > maxNesting {
			p.errorf(rangeOf(token.Range), "this nests deeper than %d", maxNesting)
			return false
		}
		if top.operators > maxOperators {
			p.errorf(rangeOf(token.Range), "this expression has more than %d operators; contains() tests against a long list", maxOperators)
			return false
		}
	}
	return true
}
