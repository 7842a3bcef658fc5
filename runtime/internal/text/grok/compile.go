package grok

import (
	"errors"
	"strings"

	"github.com/wasmpipe/wasmpipe/runtime/internal/text/regex"
)

// Options change how a pattern is expanded.
type Options struct {
	// CaptureUnnamed captures %{NAME} into a field called NAME.
	CaptureUnnamed bool
}

// Type is what a capture is to be converted to.
type Type uint8

const (
	String Type = iota
	Int
	Float
)

// Capture ties a group of the regular expression to a field. Several captures
// may name one field.
type Capture struct {
	Group int
	Field string
	Type  Type
}

// Pattern is a compiled pattern. It is immutable, so goroutines may share it.
type Pattern struct {
	Regexp   *regex.Regexp
	Captures []Capture // in the order their groups open
}

// Compile expands %{NAME}, %{NAME:field} and %{NAME:field:type} and compiles
// the result. Named groups, (?<field>...) and (?<field:type>...), capture too.
func (l *Library) Compile(pattern string, o Options) (*Pattern, error) {
	e := expansion{library: l, options: o}
	if err := e.expand(pattern); err != nil {
		return nil, err
	}
	re, err := e.compile()
	if err != nil {
		return nil, e.locate(err)
	}
	p := &Pattern{Regexp: re}
	for group, name := range re.GroupNames() {
		if name != "" {
			field, typ := splitType(name)
			p.Captures = append(p.Captures, Capture{Group: group, Field: field, Type: typ})
		}
	}
	return p, nil
}

func splitType(name string) (string, Type) {
	if field, ok := strings.CutSuffix(name, ":int"); ok {
		return field, Int
	}
	if field, ok := strings.CutSuffix(name, ":long"); ok {
		return field, Int
	}
	if field, ok := strings.CutSuffix(name, ":float"); ok {
		return field, Float
	}
	return name, String
}

func (e *expansion) compile() (*regex.Regexp, error) {
	return regex.Compile(e.out.String(), regex.Options{DotAll: true, NamedOnly: true})
}

// locate restates an error in the expanded text in terms of what was written.
func (e *expansion) locate(err error) error {
	var syntax *regex.Error
	if !errors.As(err, &syntax) || len(e.pieces) == 0 {
		return err
	}
	// A stray bracket shows up far from where it was written, so look for a definition that has the error by itself.
	tried := map[string]bool{}
	for _, name := range e.used {
		if tried[name] {
			continue
		}
		tried[name] = true
		alone := expansion{library: e.library, options: e.options, open: []string{name}}
		_ = alone.expand(e.library.definitions[name]) // it has been expanded before
		var own *regex.Error
		if _, err := alone.compile(); errors.As(err, &own) && own.Reason == syntax.Reason {
			return alone.restate(own)
		}
	}
	return e.restate(syntax)
}

func (e *expansion) restate(syntax *regex.Error) error {
	var at piece
	for _, p := range e.pieces {
		if p.outOffset <= syntax.Offset {
			at = p
		}
	}
	offset := at.offset + min(syntax.Offset-at.outOffset, at.length)
	near := strings.ToValidUTF8(at.source[offset:min(len(at.source), offset+24)], "")
	return e.library.within(at.name, &regex.Error{Reason: syntax.Reason, Offset: offset, Near: near})
}
