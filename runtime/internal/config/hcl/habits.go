package hcl

import (
	"fmt"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
)

// explainHabits looks for Logstash's syntax on the lines that have syntax errors, and
// says what to write instead. It reports whether it found any.
func (p *parser) explainHabits(tokens hclsyntax.Tokens, diags hcl.Diagnostics) (explained bool) {
	badLines := map[int]bool{}
	for _, diag := range diags {
		if diag.Subject != nil {
			badLines[diag.Subject.Start.Line] = true
		}
	}
	for i, token := range tokens[:len(tokens)-1] {
		if !badLines[token.Range.Start.Line] {
			continue
		}
		next := tokens[i+1].Type
		word := string(token.Bytes)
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
		p.errorf(rangeOf(token.Range), "%s", advice)
		explained = true
		delete(badLines, token.Range.Start.Line)
	}
	return explained
}

// nameInvisible rewords the errors that are about a character which cannot be seen in the quoted line.
func nameInvisible(errs []syntax.Error, text []byte) []syntax.Error {
	for i, err := range errs {
		switch r, _ := utf8.DecodeRune(text[min(err.Range.Start.Byte, len(text)):]); {
		case r == ' ' || r == '\t' || r == '\n':
		case unicode.Is(unicode.Zs, r):
			errs[i].Message = fmt.Sprintf("this is a no-break or other special space (%U), as in text copied from a web page: replace each with a plain space", r)
		case unicode.In(r, unicode.Cc, unicode.Cf):
			errs[i].Message = fmt.Sprintf("there is an invisible character here (%U): remove it", r)
		}
	}
	return errs
}
