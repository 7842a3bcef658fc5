// Package logstash is the front end for pipelines in Logstash's language.
//
// It works in two steps. The parser reads the files into Logstash's own shapes: sections, plugins
// and branches. The translator turns those into the tree that an HCL file with the same meaning
// would have, with Logstash's spellings replaced and its defaults written out. So nothing after
// this package knows Logstash's language, and `wasmpipe convert` only prints the tree.
package logstash

import (
	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
)

// File is the text of one file, without a BOM and with LF for its line ends.
type File struct {
	Name string
	// Dir is the file's absolute folder.
	Dir  string
	Text []byte
}

// Source is the files of one pipeline, and how to read them.
type Source struct {
	Name  string
	Files []File
	// Settings are those of logstash.yml, the flags and pipelines.yml, the later winning.
	Settings Settings
	// IsInline says that the text was given with -e, which supplies a missing input and output.
	IsInline bool
	// UsesChains puts the filters of each file, if there are several, in a chain.
	UsesChains bool
	// Schema describes a filter or output of a module, or a bundled one for "". It returns nil if there is none.
	Schema func(kind, name, module string) *abi.Plugin
	// ParseExpression reads one of wasmpipe's expressions from a string. It returns nil after an error.
	ParseExpression func(text string, at syntax.Range) (syntax.Expr, []syntax.Error)
}

// Result is a translated pipeline.
type Result struct {
	// Body has the pipeline block and any chains. It is nil after a syntax error.
	Body   *syntax.Body
	Errors []syntax.Error
	// Notes say what was ignored or filled in.
	Notes    []syntax.Error
	Comments []syntax.Comment
	// Secrets are the values that messages must not quote.
	Secrets []syntax.Range
}

// Translate reads a pipeline of at least one file.
func Translate(source Source) Result {
	p := newParser(source.Files, source.Settings.isTrue("config.support_escapes"))
	sections, err := p.parse()
	if err != nil {
		return Result{Errors: []syntax.Error{*err}}
	}
	t := &translator{Source: source, noted: map[string]bool{}, ids: map[string]string{}}
	t.Comments = p.comments
	t.Body = t.pipeline(sections, p.between(0, 0))
	return t.Result
}

// FirstWord returns the word that a text starts with, after any comments.
func FirstWord(text []byte) string {
	p := newParser([]File{{Text: text}}, false)
	p.skip()
	if !p.isAtEnd() && !isNameByte(p.text[p.at]) {
		return p.text[p.at : p.at+1]
	}
	return p.run(isNameByte)
}
