package event

import (
	"encoding/binary"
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
		if v.plain {
			return append(dst, (*constantNode)(v.ptr).json...)
		}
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
		switch kind := f.value.kind; {
		case kind == abi.String && f.value.plain:
			dst = append(append(append(dst, '"'), f.value.text()...), '"')
		case kind == abi.String:
			dst = AppendQuoted(dst, f.value.text())
		case kind == abi.Number:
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
	const room = len(`""`) + 2*wordSize
	n := len(text)
	if n == 0 || n > 2*wordSize || cap(dst)-len(dst) < room {
		return appendEscaped(dst, text)
	}
	// Names and most values are short. They are checked and copied as two halves, which may overlap.
	from, to := unsafe.Slice(unsafe.StringData(text), n), (*[room]byte)(dst[len(dst):cap(dst)])
	var found uint64
	switch {
	case n >= wordSize:
		first, second := wordAt(text, 0), wordAt(text, n-wordSize)
		binary.LittleEndian.PutUint64(to[1:], first)
		binary.LittleEndian.PutUint64(to[1+n-wordSize:], second)
		found = specials(first) | specials(second)
	case n >= wordSize/2:
		first, second := binary.LittleEndian.Uint32(from), binary.LittleEndian.Uint32(from[n-wordSize/2:])
		binary.LittleEndian.PutUint32(to[1:], first)
		binary.LittleEndian.PutUint32(to[1+n-wordSize/2:], second)
		found = specials(uint64(first) | uint64(second)<<32)
	default:
		to[1], to[1+n/2], to[n] = from[0], from[n/2], from[n-1]
		found = specials(uint64(from[0])|uint64(from[n/2])<<8|uint64(from[n-1])<<16) & 0xffffff
	}
	if found != 0 {
		return appendEscaped(dst, text)
	}
	to[0], to[n+1] = '"', '"'
	return dst[:len(dst)+n+2]
}

// appendEscaped is AppendQuoted for any text.
func appendEscaped(dst []byte, text string) []byte {
	dst = append(dst, '"')
	for {
		if cap(dst)-len(dst) < len(text) {
			dst = slices.Grow(dst, len(text))
		}
		n := copyUntilSpecial(dst[len(dst):cap(dst)], text)
		dst = dst[:len(dst)+n]
		if n == len(text) {
			return append(dst, '"')
		}
		dst, text = appendEscape(dst, text[n]), text[n+1:]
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
