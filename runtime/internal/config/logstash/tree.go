package logstash

import (
	"slices"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
)

// section is input { ... }, filter { ... } or output { ... }.
type section struct {
	kind  string
	steps []step
	at    syntax.Range
}

// step is a plugin or, if that is nil, an if with its else branches.
type step struct {
	plugin   *plugin
	branches []branch
}

func (s step) place() syntax.Range {
	if s.plugin != nil {
		return s.plugin.at
	}
	return s.branches[0].at
}

// branch has no condition if it is the last else.
type branch struct {
	condition *condition
	steps     []step
	at        syntax.Range
}

type plugin struct {
	name    string
	options []*option
	// at covers the name.
	at syntax.Range
}

type option struct {
	name  string
	value *value
	// at covers the name.
	at syntax.Range
}

type valueKind uint8

const (
	// text may hold ${NAME}, and plainText is taken as it is.
	text valueKind = iota
	plainText
	word
	number
	list
	hash
	codec
	// These two stand only in conditions.
	selector
	pattern
)

type value struct {
	kind valueKind
	text string
	// items are a list's, a hash's values, or a selector's keys.
	items []*value
	keys  []*value
	// plugin is a codec with options.
	plugin *plugin
	at     syntax.Range
}

func (v *value) isScalar() bool { return v.kind <= number }

// asList takes a single value for a list of one.
func (v *value) asList() []*value {
	if v.kind == list {
		return v.items
	}
	return []*value{v}
}

// asScalar takes a list of one for its item, as Logstash does.
func (v *value) asScalar() *value {
	if v.kind == list && len(v.items) == 1 {
		return v.items[0]
	}
	return v
}

// member returns nil unless v is a hash that has the key.
func (v *value) member(key string) *value {
	if i := v.indexOf(key); i >= 0 {
		return v.items[i]
	}
	return nil
}

func (v *value) indexOf(key string) int {
	return slices.IndexFunc(v.keys, func(k *value) bool { return k.text == key })
}

// condition is a comparison of values, a value alone, or an operator over other conditions.
type condition struct {
	// operator is "" for the truth of left.
	operator    string
	left, right *value
	operands    []*condition
	at          syntax.Range
}
