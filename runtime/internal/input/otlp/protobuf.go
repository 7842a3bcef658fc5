package otlp

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
)

// The wire types of Protocol Buffers.
const (
	wireVarint  = 0
	wireFixed64 = 1
	wireBytes   = 2
	wireFixed32 = 5
)

var (
	errMalformed = errors.New("the protobuf is malformed or cut short")
	errTooDeep   = fmt.Errorf("a value is nested more than %d deep", MaxDepth)
)

// message is an encoded protobuf message.
type message []byte

// field has its value in data if it has a length, and otherwise in n. Its number is 0 if it is absent.
type field struct {
	number, n uint64
	data      message
}

// next reads the first field into f. It reports false if that is malformed.
func (m message) next(f *field) (wireType uint64, rest message, ok bool) {
	tag, size := binary.Uvarint(m)
	if size <= 0 || tag>>3 == 0 {
		return 0, nil, false
	}
	m = m[size:]
	*f = field{number: tag >> 3}
	switch wireType = tag & 7; {
	case wireType == wireVarint:
		f.n, size = binary.Uvarint(m)
		return wireType, m[max(size, 0):], size > 0
	case wireType == wireFixed64 && len(m) >= 8:
		f.n = binary.LittleEndian.Uint64(m)
		return wireType, m[8:], true
	case wireType == wireFixed32 && len(m) >= 4:
		f.n = uint64(binary.LittleEndian.Uint32(m))
		return wireType, m[4:], true
	case wireType == wireBytes:
		length, size := binary.Uvarint(m)
		if size > 0 && length <= uint64(len(m)-size) {
			end := size + int(length)
			f.data = m[size:end]
			return wireType, m[end:], true
		}
	}
	return 0, nil, false
}

// validate checks a message of that kind, and all that it holds. Unknown fields are passed over.
func (m message) validate(k kind, depth int) error {
	depth = k.depthWithin(depth)
	if depth > MaxDepth {
		return errTooDeep
	}
	var f field
	for len(m) > 0 {
		wireType, rest, ok := m.next(&f)
		if !ok {
			return errMalformed
		}
		m = rest
		switch spec := k.field(f.number); {
		case spec.kind == 0:
		case spec.kind.wireType() != wireType:
			return fmt.Errorf("the protobuf is not a request for logs: %s has the wrong type", spec.name)
		case spec.kind.isMessage():
			if err := f.data.validate(spec.kind, depth); err != nil {
				return err
			}
		}
	}
	return nil
}

// The methods below are for messages that are valid.

// each yields the messages of a repeated field.
func (m message) each(number uint64) iter.Seq[message] {
	return func(yield func(message) bool) {
		var f field
		for rest := m; len(rest) > 0; {
			_, rest, _ = rest.next(&f)
			if f.number == number && !yield(f.data) {
				return
			}
		}
	}
}

// index puts the last field of each number at that place of byNumber, where there is one.
func (m message) index(byNumber []field) {
	var f field
	for len(m) > 0 {
		_, m, _ = m.next(&f)
		if f.number < uint64(len(byNumber)) {
			byNumber[f.number] = f
		}
	}
}

func (m message) pair() (key []byte, value message) {
	var pair [pairValue + 1]field
	m.index(pair[:])
	return pair[pairKey].data, pair[pairValue].data
}

// choice returns the field that an AnyValue holds.
func (m message) choice() (chosen field) {
	var f field
	for len(m) > 0 {
		_, m, _ = m.next(&f)
		if f.number <= valueBytes {
			chosen = f
		}
	}
	return chosen
}

func appendTag(dst []byte, number, wireType uint64) []byte {
	return binary.AppendUvarint(dst, number<<3|wireType)
}

func appendBytes(dst []byte, number uint64, data []byte) []byte {
	return append(binary.AppendUvarint(appendTag(dst, number, wireBytes), uint64(len(data))), data...)
}

func appendNumber(dst []byte, number, wireType, n uint64) []byte {
	dst = appendTag(dst, number, wireType)
	switch wireType {
	case wireFixed64:
		return binary.LittleEndian.AppendUint64(dst, n)
	case wireFixed32:
		return binary.LittleEndian.AppendUint32(dst, uint32(n))
	}
	return binary.AppendUvarint(dst, n)
}
