package abi

import (
	"encoding/binary"
	"iter"
	"math"
	"strconv"
)

// Kind is the type of a Value.
type Kind uint8

// The kinds up to Object are those of events. The host never puts a later one
// in an event's value.
const (
	Missing Kind = iota
	Null
	False
	True
	Number // its JSON spelling
	String // UTF-8
	Array  // values, one after another
	Object // a String key, then a value, and so on
	Int    // int64
	Float  // float64
	Bytes  // any bytes
	JSON   // JSON text, for the host to parse
	Handle // uint32, naming something that the host keeps
	Events // three uint32: the events [from, to) of an output's batch, and their Form
	Path   // steps to a field: a field's Handle, a String key, or a reference as Bytes
)

// Form says how events are written out. By default it is by the output's
// codec, with a newline after each.
type Form uint32

const (
	// FormJSON writes compact JSON, whatever the codec.
	FormJSON Form = 1 << iota
	// FormBare leaves out the newline.
	FormBare
	// FormCommas leaves out the newline, and puts a comma between the events of a range.
	FormCommas
	// FormUnclosed, with FormJSON, leaves out the closing brace and the newline, so that members can follow.
	FormUnclosed
	// FormQuoted writes each event's text, less its newline, as a JSON string. It does not go with FormUnclosed.
	FormQuoted
	// FormUnlessJSON, with FormQuoted, leaves an event that is written as JSON unquoted.
	FormUnlessJSON
)

// FeatureQuoted is what a module that uses FormQuoted or FormUnlessJSON lists in its manifest's features.
const FeatureQuoted = "form.quoted"

const (
	// HeaderSize is the size of the word before each payload.
	HeaderSize = 4
	// MaxPayload is the largest payload that a header can describe.
	MaxPayload = 1<<28 - 1

	kindBits = 4
	kindMask = 1<<kindBits - 1
)

// Value is one decoded value. Data aliases the buffer that it was cut from.
type Value struct {
	Kind Kind
	Data []byte
}

// Header returns the word that precedes a payload.
func Header(kind Kind, size int) uint32 { return uint32(size)<<kindBits | uint32(kind) }

// SplitHeader is the inverse of Header.
func SplitHeader(word uint32) (kind Kind, size int) {
	return Kind(word & kindMask), int(word >> kindBits)
}

// Next cuts the first value off buf. It reports false if buf holds no whole value.
func Next(buf []byte) (v Value, rest []byte, ok bool) {
	if len(buf) < HeaderSize {
		return Value{}, buf, false
	}
	word := loadWord(buf)
	end := HeaderSize + int(word>>kindBits)
	if end > len(buf) {
		return Value{}, buf, false
	}
	return Value{Kind(word & kindMask), buf[HeaderSize:end:end]}, buf[end:], true
}

// Exists reports whether v is neither missing nor null.
func (v Value) Exists() bool { return v.Kind > Null }

// Items yields the elements of an array, and nothing for any other kind.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.Kind != Array {
			return
		}
		for item, rest, ok := Next(v.Data); ok && yield(item); {
			item, rest, ok = Next(rest)
		}
	}
}

// Members yields the keys and values of an object in order, and nothing for any other kind.
func (v Value) Members() iter.Seq2[[]byte, Value] {
	return func(yield func([]byte, Value) bool) {
		if v.Kind != Object {
			return
		}
		for rest := v.Data; ; {
			key, afterKey, _ := Next(rest)
			member, afterMember, ok := Next(afterKey)
			if !ok || !yield(key.Data, member) {
				return
			}
			rest = afterMember
		}
	}
}

// Get returns an object's member, or a Missing value.
func (v Value) Get(key string) Value {
	for name, member := range v.Members() {
		if string(name) == key {
			return member
		}
	}
	return Value{}
}

// Int returns a whole number that fits in an int64.
func (v Value) Int() (int64, bool) {
	switch {
	case v.Kind == Int && len(v.Data) == 8:
		return int64(binary.LittleEndian.Uint64(v.Data)), true
	case v.Kind == Number:
		n, err := strconv.ParseInt(string(v.Data), 10, 64)
		return n, err == nil
	}
	return 0, false
}

// Float returns any number as a float64.
func (v Value) Float() (float64, bool) {
	switch {
	case v.Kind == Float && len(v.Data) == 8:
		return math.Float64frombits(binary.LittleEndian.Uint64(v.Data)), true
	case v.Kind == Number:
		f, err := strconv.ParseFloat(string(v.Data), 64)
		return f, err == nil
	}
	n, ok := v.Int()
	return float64(n), ok
}

// String returns a copy of a string's text, "" for a missing value, and JSON for anything else.
func (v Value) String() string {
	switch v.Kind {
	case Missing, String, Number, Bytes:
		return string(v.Data)
	}
	return string(v.AppendJSON(nil))
}
