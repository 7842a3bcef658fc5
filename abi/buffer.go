package abi

import (
	"encoding/binary"
	"math"
)

// Buffer collects encoded values. Truncate it to use it again.
type Buffer []byte

// Word appends a bare little-endian word, such as the start of an edit.
func (b *Buffer) Word(word uint32) { *b = binary.LittleEndian.AppendUint32(*b, word) }

// Value appends a copy of v.
func (b *Buffer) Value(v Value) {
	*b = append(binary.LittleEndian.AppendUint32(*b, Header(v.Kind, len(v.Data))), v.Data...)
}

// String appends a string.
func (b *Buffer) String(text string) {
	*b = append(binary.LittleEndian.AppendUint32(*b, Header(String, len(text))), text...)
}

// Null appends null.
func (b *Buffer) Null() { b.Word(Header(Null, 0)) }

// Bool appends true or false.
func (b *Buffer) Bool(truth bool) {
	if truth {
		b.Word(Header(True, 0))
	} else {
		b.Word(Header(False, 0))
	}
}

// Int appends a whole number.
func (b *Buffer) Int(n int64) {
	*b = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(*b, Header(Int, 8)), uint64(n))
}

// Float appends a number.
func (b *Buffer) Float(f float64) {
	*b = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(*b, Header(Float, 8)), math.Float64bits(f))
}

// Handle appends a handle.
func (b *Buffer) Handle(handle uint32) {
	*b = binary.LittleEndian.AppendUint64(*b, uint64(handle)<<32|uint64(Header(Handle, 4)))
}

// Begin starts a value whose payload is whatever is appended before End.
func (b *Buffer) Begin(kind Kind) (mark int) {
	b.Word(Header(kind, 0))
	return len(*b)
}

// End finishes the value that Begin started, and returns a view of it.
func (b *Buffer) End(mark int) Value {
	header := (*b)[mark-HeaderSize:]
	kind := Kind(header[0] & kindMask)
	storeWord(header, Header(kind, len(*b)-mark))
	return Value{kind, (*b)[mark:]}
}
