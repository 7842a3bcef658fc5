package otlp

import (
	"encoding/base64"
	"encoding/binary"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// The wire types of Protocol Buffers.
const (
	wireVarint  = 0
	wireFixed64 = 1
	wireBytes   = 2
	wireFixed32 = 5
)

// The fields of AnyValue, and of KeyValue. ArrayValue and KeyValueList each have the one field listItem.
const (
	anyString = 1
	anyBool   = 2
	anyInt    = 3
	anyDouble = 4
	anyArray  = 5
	anyList   = 6
	anyBytes  = 7
	listItem  = 1
	pairKey   = 1
	pairValue = 2
)

// message is an encoded protobuf message. Field numbers must be below 16.
type message []byte

func (m *message) varint(field byte, n uint64) {
	*m = binary.AppendUvarint(append(*m, field<<3|wireVarint), n)
}

func (m *message) fixed64(field byte, n uint64) {
	*m = binary.LittleEndian.AppendUint64(append(*m, field<<3|wireFixed64), n)
}

func (m *message) fixed32(field byte, n uint32) {
	*m = binary.LittleEndian.AppendUint32(append(*m, field<<3|wireFixed32), n)
}

func (m *message) bytes(field byte, data []byte) {
	*m = append(binary.AppendUvarint(append(*m, field<<3|wireBytes), uint64(len(data))), data...)
}

// begin starts a nested message, with one byte for its length. Give the result to end.
func (m *message) begin(field byte) (start int) {
	*m = append(*m, field<<3|wireBytes, 0)
	return len(*m)
}

func (m *message) end(start int) {
	size := len(*m) - start
	if size < 0x80 {
		(*m)[start-1] = byte(size)
		return
	}
	var length [binary.MaxVarintLen32]byte
	*m = slices.Replace(*m, start-1, start, binary.AppendUvarint(length[:0], uint64(size))...)
}

// pair appends a KeyValue.
func (m *message) pair(field byte, key []byte, v sdk.Value) {
	start := m.begin(field)
	m.bytes(pairKey, key)
	m.value(pairValue, v)
	m.end(start)
}

// value appends an AnyValue, which is empty for null.
func (m *message) value(field byte, v sdk.Value) {
	start := m.begin(field)
	switch v.Kind {
	case sdk.String:
		m.bytes(anyString, v.Data)
	case sdk.False:
		m.varint(anyBool, 0)
	case sdk.True:
		m.varint(anyBool, 1)
	case sdk.Number:
		m.number(v)
	case sdk.Array:
		items := m.begin(anyArray)
		for item := range v.Items() {
			m.value(listItem, item)
		}
		m.end(items)
	case sdk.Object:
		if !m.wrapped(v) {
			m.list(v)
		}
	}
	m.end(start)
}

func (m *message) list(object sdk.Value) {
	start := m.begin(anyList)
	for key, member := range object.Members() {
		m.pair(listItem, key, member)
	}
	m.end(start)
}

// wrapped appends what an object stands for, if it is how the otlp input writes a value that JSON has no type for.
func (m *message) wrapped(object sdk.Value) (isWrapped bool) {
	var name []byte
	var v sdk.Value
	for key, member := range object.Members() {
		if name != nil || len(key) == 0 || key[0] != '@' {
			return false
		}
		name, v = key, member
	}
	switch {
	case string(name) == "@map" && v.Kind == sdk.Object:
		m.list(v)
	case string(name) == "@bytes" && v.Kind == sdk.String:
		data, err := base64.StdEncoding.AppendDecode(nil, v.Data)
		if err != nil {
			return false
		}
		m.bytes(anyBytes, data)
	case string(name) == "@double" && v.Kind == sdk.String:
		f, err := strconv.ParseFloat(string(v.Data), 64)
		if err != nil {
			return false
		}
		m.fixed64(anyDouble, math.Float64bits(f))
	default:
		return false
	}
	return true
}

// number keeps the digits of one that neither an int nor a double can hold, as a string.
func (m *message) number(v sdk.Value) {
	if n, isInt := v.Int(); isInt {
		m.varint(anyInt, uint64(n))
		return
	}
	f, isFloat := v.Float()
	if isFloat && !math.IsInf(f, 0) && strings.ContainsAny(string(v.Data), ".eE") {
		m.fixed64(anyDouble, math.Float64bits(f))
		return
	}
	m.bytes(anyString, v.Data)
}

// field is a decoded field that is a varint or has a length.
type field struct {
	number uint64
	n      uint64
	data   message
}

// fields ends at the first field that is malformed or of another wire type, which the answers of OTLP do not have.
func (m message) fields() iter.Seq[field] {
	return func(yield func(field) bool) {
		for rest := m; len(rest) > 0; {
			tag, tagSize := binary.Uvarint(rest)
			n, size := binary.Uvarint(rest[max(tagSize, 0):])
			if tagSize <= 0 || size <= 0 {
				return
			}
			rest = rest[tagSize+size:]
			f := field{number: tag >> 3, n: n}
			switch {
			case tag&7 == wireBytes && n <= uint64(len(rest)):
				f.data = rest[:n]
				rest = rest[n:]
			case tag&7 != wireVarint:
				return
			}
			if !yield(f) {
				return
			}
		}
	}
}

// get returns the field of that number, or the zero field.
func (m message) get(number uint64) field {
	for f := range m.fields() {
		if f.number == number {
			return f
		}
	}
	return field{}
}
