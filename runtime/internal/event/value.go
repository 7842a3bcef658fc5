// Package event holds events in memory: JSON values that live in arenas, field
// references into them, and their JSON form.
//
// Values are copy-on-write. A container is changed in place only while it
// belongs to its arena's current generation, so a copy of an Event struct taken
// before Arena.Freeze is a snapshot, and values may be shared freely after it.
// An arena and its events belong to one goroutine at a time.
package event

import (
	"iter"
	"unsafe"

	"github.com/wasmpipe/wasmpipe/abi"
)

// MaxDepth is the deepest nesting that parsing or editing accepts.
const MaxDepth = 200

// Value is a JSON value. The zero Value is missing. It is valid as long as the
// text and the arena that it was made from.
type Value struct {
	ptr  unsafe.Pointer // bytes of a string or number, or a *node
	size uint32
	kind abi.Kind
	// plain says that a scalar's bytes are known to be its JSON, less any quotes, or that an object is a Constant.
	plain bool
}

// Null returns null.
func Null() Value { return Value{kind: abi.Null} }

// Bool returns true or false.
func Bool(truth bool) Value {
	if truth {
		return Value{kind: abi.True}
	}
	return Value{kind: abi.False}
}

// String returns a string that aliases text, which must be valid UTF-8.
func String(text string) Value { return scalar(abi.String, text, false) }

// Number returns a number that aliases spelling, which must satisfy IsNumber.
func Number(spelling string) Value { return scalar(abi.Number, spelling, true) }

func scalar(kind abi.Kind, text string, plain bool) Value {
	return Value{ptr: unsafe.Pointer(unsafe.StringData(text)), size: uint32(len(text)), kind: kind, plain: plain}
}

func container(kind abi.Kind, n *node) Value { return Value{ptr: unsafe.Pointer(n), kind: kind} }

// View returns bytes as a string without copying. They must not change while it is in use.
func View(bytes []byte) string { return unsafe.String(unsafe.SliceData(bytes), len(bytes)) }

// Kind returns one of the kinds from abi.Missing to abi.Object.
func (v Value) Kind() abi.Kind { return v.kind }

// Exists reports whether v is neither missing nor null.
func (v Value) Exists() bool { return v.kind > abi.Null }

// IsContainer reports whether v is an array or an object.
func (v Value) IsContainer() bool { return v.kind >= abi.Array }

// Text returns a string's text, a number's spelling, "true" or "false", and otherwise "".
func (v Value) Text() string {
	switch v.kind {
	case abi.String, abi.Number:
		return v.text()
	case abi.True:
		return "true"
	case abi.False:
		return "false"
	}
	return ""
}

func (v Value) text() string { return unsafe.String((*byte)(v.ptr), v.size) }

func (v Value) node() *node { return (*node)(v.ptr) }

// Len returns the number of elements or members, and 0 for a scalar.
func (v Value) Len() int {
	if !v.IsContainer() {
		return 0
	}
	return len(v.node().fields) - int(v.node().holes)
}

// Get returns an object's member, or a missing value.
func (v Value) Get(key string) Value {
	if v.kind != abi.Object {
		return Value{}
	}
	return v.node().get(NewKey(key))
}

// Index returns an array's element, counting from the end if i is negative, or a missing value.
func (v Value) Index(i int) Value {
	if v.kind != abi.Array {
		return Value{}
	}
	if i, ok := v.node().position(i); ok {
		return v.node().fields[i].value
	}
	return Value{}
}

// All yields an object's members in order, or an array's elements with empty keys.
func (v Value) All() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if !v.IsContainer() {
			return
		}
		for _, f := range v.node().fields {
			if f.value.kind != abi.Missing && !yield(f.key.String(), f.value) {
				return
			}
		}
	}
}

// Measure returns roughly the size of v as JSON, and its nesting. It gives up
// once the size passes limit, because shared parts can make that size enormous.
func (v Value) Measure(limit int) (size, depth int) {
	const punctuation = 4
	if !v.IsContainer() {
		return int(v.size) + punctuation, 0
	}
	size = punctuation
	for key, member := range v.All() {
		memberSize, memberDepth := member.Measure(limit - size)
		size, depth = size+len(key)+memberSize, max(depth, memberDepth)
		if size > limit {
			break
		}
	}
	return size, depth + 1
}
