package event

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/wasmpipe/wasmpipe/abi"
)

// AppendJSON appends the event, less its metadata, as compact JSON.
func (e *Event) AppendJSON(dst []byte) []byte {
	if e.root == nil {
		return e.sealed.appendJSON(dst)
	}
	return e.root.appendObject(dst)
}

// AppendJSON appends v as compact JSON, and a missing value as null.
func (v Value) AppendJSON(dst []byte) []byte {
	switch v.kind {
	case abi.String:
		return AppendQuoted(dst, v.text())
	case abi.Number, abi.True, abi.False:
		return append(dst, v.Text()...)
	case abi.Object:
		return v.node().appendObject(dst)
	case abi.Array:
		dst = append(dst, '[')
		for i, f := range v.node().fields {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = f.value.AppendJSON(dst)
		}
		return append(dst, ']')
	}
	return append(dst, "null"...)
}

func (n *node) appendObject(dst []byte) []byte {
	separator, fields := byte('{'), n.fields
	for i := 0; i < len(fields); i++ {
		f := &fields[i]
		if f.value.kind == abi.Missing {
			continue
		}
		dst, separator = append(dst, separator), ','
		if f.key.id&verbatim != 0 {
			// Neighbours that only a comma parts go out in one copy.
			for i+1 < len(fields) && fields[i+1].key.id&verbatim != 0 && fields[i+1].sourceStart() == fields[i].sourceEnd()+1 {
				i++
			}
			start := (*byte)(unsafe.Add(unsafe.Pointer(f.key.name), -1))
			dst = append(dst, unsafe.Slice(start, fields[i].sourceEnd()-f.sourceStart())...)
			continue
		}
		dst = append(AppendQuoted(dst, f.key.String()), ':')
		switch f.value.kind {
		case abi.String:
			dst = AppendQuoted(dst, f.value.text())
		case abi.Number:
			dst = append(dst, f.value.text()...)
		default:
			dst = f.value.AppendJSON(dst)
		}
	}
	if separator == '{' {
		dst = append(dst, '{')
	}
	return append(dst, '}')
}

// sourceStart and sourceEnd are the addresses of a verbatim field's text.
func (f *field) sourceStart() uintptr { return uintptr(unsafe.Pointer(f.key.name)) - 1 }

func (f *field) sourceEnd() uintptr {
	end := uintptr(f.value.ptr) + uintptr(f.value.size)
	if f.value.kind == abi.String {
		end++
	}
	return end
}

// AppendQuoted appends text, which must be valid UTF-8, as a JSON string.
func AppendQuoted(dst []byte, text string) []byte {
	dst = append(dst, '"')
	for {
		if cap(dst)-len(dst) < len(text) {
			dst = slices.Grow(dst, len(text))
		}
		from, to := unsafe.Slice(unsafe.StringData(text), len(text)), dst[len(dst):len(dst)+len(text)]
		// Check while copying, by words. The last word overlaps the one before.
		n := 0
		switch last := len(from) - wordSize; {
		case last >= 0:
			for n < len(from) {
				at := min(n, last)
				word := binary.LittleEndian.Uint64(from[at:])
				binary.LittleEndian.PutUint64(to[at:], word)
				if found := specials(word); found != 0 {
					n = at + bits.TrailingZeros64(found)>>3
					break
				}
				n = at + wordSize
			}
		case len(from) >= wordSize/2:
			tail := len(from) - wordSize/2
			first, second := binary.LittleEndian.Uint32(from), binary.LittleEndian.Uint32(from[tail:])
			if specials(uint64(first)|uint64(second)<<32) == 0 {
				binary.LittleEndian.PutUint32(to, first)
				binary.LittleEndian.PutUint32(to[tail:], second)
				n = len(from)
				break
			}
			fallthrough
		default:
			for ; n < len(from) && !isSpecial(from[n]); n++ {
				to[n] = from[n]
			}
		}
		dst = dst[:len(dst)+n]
		if n == len(from) {
			return append(dst, '"')
		}
		dst, text = appendEscape(dst, from[n]), text[n+1:]
	}
}

func appendEscape(dst []byte, c byte) []byte {
	const hex = "0123456789abcdef"
	switch c {
	case '"', '\\':
		return append(dst, '\\', c)
	case '\n':
		return append(dst, '\\', 'n')
	case '\r':
		return append(dst, '\\', 'r')
	case '\t':
		return append(dst, '\\', 't')
	}
	return append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
}
