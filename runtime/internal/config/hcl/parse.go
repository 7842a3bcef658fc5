// Package hcl is the front end for pipeline files in HCL. It is the only package that uses the HCL library.
package hcl

import (
	"fmt"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
)

// maxSyntaxErrors is reached only by a file in another language.
const maxSyntaxErrors = 100

type parser struct {
	name   string
	errors []syntax.Error
}

// Parse reads a file's text, which has no BOM and LF for its line ends. The file
// is nil if there is no tree to check, and may come with errors otherwise too.
func Parse(name string, text []byte) (*syntax.File, []syntax.Error) {
	p := &parser{name: name}
	file := p.parse(text)
	if file == nil && len(p.errors) > maxSyntaxErrors {
		p.errors = p.errors[:maxSyntaxErrors+1]
		p.errors[maxSyntaxErrors].Message = fmt.Sprintf("this file has more than %d syntax errors, and the rest are not shown; is it HCL?", maxSyntaxErrors)
	}
	return file, p.errors
}

func (p *parser) parse(text []byte) *syntax.File {
	if !p.checkEncoding(text) {
		return nil
	}
	s := scanner{text: text, fail: p.errorBetween}
	s.scan()
	if s.broken {
		return nil
	}
	masked := append(s.masked, '\n')
	// The lexer's errors are ignored, since the parser repeats them.
	tokens, _ := hclsyntax.LexConfig(masked, p.name, hcl.InitialPos)
	if !p.checkBounds(tokens) {
		return nil
	}
	parsed, diags := hclsyntax.ParseConfig(masked, p.name, hcl.InitialPos)
	if diags.HasErrors() {
		if !p.explainHabits(tokens, diags) {
			p.addFirstOfEachLine(nameInvisible(errorsOf(diags), text))
		}
		return nil
	}
	e := &evaluator{originals: map[syntax.Expr]hclsyntax.Expression{}, variables: map[string]cty.Value{}}
	b := &treeBuilder{text: text, literals: s.literals, originals: e.originals}
	return &syntax.File{Body: b.body(parsed.Body.(*hclsyntax.Body)), Compute: e.compute}
}

// addFirstOfEachLine leaves out a line's further syntax errors, which follow from its first.
func (p *parser) addFirstOfEachLine(errs []syntax.Error) {
	reported := map[int]bool{}
	for _, err := range errs {
		if line := err.Range.Start.Line; !reported[line] {
			reported[line] = true
			p.errors = append(p.errors, err)
		}
	}
}

func (p *parser) checkEncoding(text []byte) bool {
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRune(text[i:])
		if r == utf8.RuneError && size == 1 {
			p.errorBetween(i, i+1, "this is not UTF-8: save the file in that encoding")
			return false
		}
		i += size
	}
	return true
}

func (p *parser) errorf(at syntax.Range, format string, args ...any) {
	p.errors = append(p.errors, syntax.Error{Range: at, Message: fmt.Sprintf(format, args...)})
}

// errorBetween is errorf for a place that is given as byte offsets.
func (p *parser) errorBetween(start, end int, format string, args ...any) {
	p.errorf(syntax.Range{Filename: p.name, Start: syntax.Pos{Byte: start}, End: syntax.Pos{Byte: end}}, format, args...)
}

func errorsOf(diags hcl.Diagnostics) []syntax.Error {
	errs := make([]syntax.Error, len(diags))
	for i, diag := range diags {
		errs[i].Message = diag.Summary
		if diag.Detail != "" {
			errs[i].Message += ": " + diag.Detail
		}
		if diag.Subject != nil {
			errs[i].Range = rangeOf(*diag.Subject)
		}
	}
	return errs
}
