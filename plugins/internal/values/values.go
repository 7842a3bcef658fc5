// Package values has what several filters do with the values of fields.
package values

import (
	"unsafe"

	"github.com/wasmpipe/wasmpipe/abi"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// Text returns what stands for a value where text is needed: nothing for null, and JSON for a container.
func Text(v sdk.Value) []byte {
	switch v.Kind {
	case sdk.Missing, sdk.Null, sdk.Number, sdk.String:
		return v.Data
	}
	return v.AppendJSON(nil)
}

// View returns text as a string, without a copy.
func View(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// Rewriter changes the scalars in a value, however deep they lie.
type Rewriter struct {
	// Change returns a scalar's replacement, or false to keep it.
	Change func(scalar sdk.Value) (sdk.Value, bool)
	// FlatArrays leaves alone the containers that are in arrays.
	FlatArrays bool

	built sdk.Builder
}

// Field rewrites the value v of a field, or with the Root every field but @timestamp. It reports whether anything changed.
func (r *Rewriter) Field(e sdk.Event, field sdk.Field, v sdk.Value) (changed bool) {
	if v.Kind != sdk.Object {
		return r.set(e, field, v)
	}
	isRoot := field.String() == ""
	for name, member := range v.Members() {
		if !isRoot || string(name) != "@timestamp" {
			changed = r.set(e, field.Key(name), member) || changed
		}
	}
	return changed
}

func (r *Rewriter) set(e sdk.Event, field sdk.Field, v sdk.Value) (changed bool) {
	if v.Kind != sdk.Array && v.Kind != sdk.Object {
		v, changed = r.Change(v)
	} else {
		r.built = r.built[:0]
		v, changed = r.build(v)
	}
	if changed {
		e.Set(field, v)
	}
	return changed
}

func (r *Rewriter) build(v sdk.Value) (_ sdk.Value, changed bool) {
	mark := r.built.Begin(v.Kind)
	for item := range v.Items() {
		changed = r.add(item, !r.FlatArrays) || changed
	}
	for name, member := range v.Members() {
		r.built.Value(sdk.Text(name))
		changed = r.add(member, true) || changed
	}
	return r.built.End(mark), changed
}

func (r *Rewriter) add(v sdk.Value, descends bool) (changed bool) {
	if v.Kind != sdk.Array && v.Kind != sdk.Object {
		var replacement sdk.Value
		replacement, changed = r.Change(v)
		if changed {
			v = replacement
		}
	} else if descends {
		_, changed = r.build(v)
		return changed
	}
	r.built.Value(v)
	return changed
}

// Targets is the fields that a filter rewrites, with their columns.
type Targets struct {
	Fields  []sdk.Field
	Columns []sdk.Column
}

// ReadOrAll asks for fields with every event or, if there are none, for the whole event.
func ReadOrAll(s *sdk.Setup, fields []sdk.Field) Targets {
	t := Targets{Fields: fields}
	if len(fields) == 0 {
		t.Fields = []sdk.Field{sdk.Root()}
	}
	for _, field := range t.Fields {
		t.Columns = append(t.Columns, s.Read(field))
	}
	return t
}

// Rewrite applies r to each target in an event, and reports whether anything changed.
func (t Targets) Rewrite(e sdk.Event, r *Rewriter) (changed bool) {
	for i, field := range t.Fields {
		changed = r.Field(e, field, e.Get(t.Columns[i])) || changed
	}
	return changed
}

// AppendHex is encoding/hex's AppendEncode, which would bring fmt into the bundle.
func AppendHex(dst, data []byte) []byte {
	const digits = "0123456789abcdef"
	for _, c := range data {
		dst = append(dst, digits[c>>4], digits[c&15])
	}
	return dst
}

// First returns the first item of an array, and any other value as it is.
func First(v sdk.Value) sdk.Value {
	if v.Kind == sdk.Array {
		v, _, _ = abi.Next(v.Data)
	}
	return v
}

// InParts makes a filter of one that works on the events from one place up to another. A
// few at a time keep a guest's buffers small, and warm in the processor's cache.
func InParts(run func(b *sdk.Batch, from, to int)) sdk.Filter {
	const size = 64
	return func(b *sdk.Batch) {
		for from := 0; from < b.Len(); from += size {
			run(b, from, min(from+size, b.Len()))
		}
	}
}
