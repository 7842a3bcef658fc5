package rewrite

import (
	"encoding/binary"
	"fmt"
	"math"
)

// Value types.
const (
	typeI32       = 0x7f
	typeI64       = 0x7e
	typeF32       = 0x7d
	typeF64       = 0x7c
	typeV128      = 0x7b
	typeFuncRef   = 0x70
	typeExternRef = 0x6f
	typeExnRef    = 0x69
	typeFunc      = 0x60
	typeVoid      = 0x40
)

// reader decodes a part of a module, and panics with a refusal where it cannot.
type reader struct {
	data []byte // from the start of the module to the end of the part
	pos  int
}

func (r *reader) malformed(format string, args ...any) {
	refuse("malformed WASM module: %s at byte %d", fmt.Sprintf(format, args...), r.pos)
}

func (r *reader) unsupported(format string, args ...any) {
	refuse("it uses %s (at byte %d), which the sandbox does not run", fmt.Sprintf(format, args...), r.pos)
}

func (r *reader) more() bool { return r.pos < len(r.data) }

func (r *reader) finish() {
	if r.more() {
		r.malformed("unexpected extra bytes")
	}
}

func (r *reader) peek() byte {
	if !r.more() {
		r.malformed("unexpected end")
	}
	return r.data[r.pos]
}

func (r *reader) byte() byte {
	b := r.peek()
	r.pos++
	return b
}

func (r *reader) bytes(n int) []byte {
	if n > len(r.data)-r.pos {
		r.malformed("unexpected end")
	}
	r.pos += n
	return r.data[r.pos-n : r.pos : r.pos]
}

// leb reads a LEB128 number of at most size bytes, and says how many bits it had.
func (r *reader) leb(size int) (v uint64, bits int) {
	for range size {
		b := r.byte()
		v |= uint64(b&0x7f) << bits
		bits += 7
		if b < 0x80 {
			return v, bits
		}
	}
	r.malformed("overlong number")
	return 0, 0
}

func (r *reader) u32() uint32 {
	v, _ := r.leb(5)
	if v > math.MaxUint32 {
		r.malformed("number out of range")
	}
	return uint32(v)
}

func (r *reader) s33() int64 {
	v, bits := r.leb(5)
	return int64(v) << (64 - bits) >> (64 - bits)
}

// index reads an index into a space of n items.
func (r *reader) index(n int, what string) uint32 {
	v := r.u32()
	if uint64(v) >= uint64(n) {
		refuse("invalid WASM module: unknown %s %d at byte %d", what, v, r.pos)
	}
	return v
}

// count reads the length of a vector, each item of which takes a byte at least.
func (r *reader) count() int {
	n := r.u32()
	if uint64(n) > uint64(len(r.data)-r.pos) {
		r.malformed("a length of %d runs past the end", n)
	}
	return int(n)
}

func (r *reader) name() string { return string(r.bytes(r.count())) }

// part reads a size, and returns a reader for that many bytes.
func (r *reader) part() reader {
	n := len(r.bytes(r.count()))
	return reader{r.data[:r.pos:r.pos], r.pos - n}
}

// valueType turns exnref into v128, in the module's bytes too, since exceptions.go packs an exception in one.
func (r *reader) valueType() byte {
	if r.peek() == typeExnRef {
		r.data[r.pos] = typeV128
	}
	t := r.byte()
	if (t < typeV128 || t > typeI32) && t != typeFuncRef && t != typeExternRef {
		r.unsupported("the value type %#x", t)
	}
	return t
}

func (r *reader) valueTypes() []byte {
	n := r.count()
	limit(uint64(n), maxSignature, "parameters or results in one signature")
	start := r.pos
	for range n {
		r.valueType()
	}
	return r.data[start:r.pos]
}

// limits reads the size of a table or memory. No maximum reads as the largest one.
func (r *reader) limits() (least, most uint32) {
	flags := r.byte()
	if flags > 1 {
		r.unsupported("a shared or 64-bit memory or table")
	}
	least = r.u32()
	most = math.MaxUint32
	if flags == 1 {
		most = r.u32()
	}
	return least, most
}

// writer encodes.
type writer []byte

func (w *writer) raw(b ...byte) { *w = append(*w, b...) }

func (w *writer) u32(v uint32) { *w = binary.AppendUvarint(*w, uint64(v)) }

func (w *writer) signed(v int64) {
	for ; v < -64 || v > 63; v >>= 7 {
		w.raw(byte(v) | 0x80)
	}
	w.raw(byte(v) & 0x7f)
}

func (w *writer) sized(b []byte) {
	w.u32(uint32(len(b)))
	w.raw(b...)
}

// op writes an instruction with one index.
func (w *writer) op(opcode byte, index uint32) {
	w.raw(opcode)
	w.u32(index)
}

func (w *writer) i32(v int) {
	w.raw(opI32Const)
	w.signed(int64(v))
}
