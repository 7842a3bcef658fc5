package event

import (
	"strings"
	"unsafe"

	"github.com/wasmpipe/wasmpipe/abi"
)

// span is a field with positions in its JSON text in place of pointers, so that assembly may write it.
type span struct {
	id                uint64
	name, value, size uint32
	// kind is Missing if the value was not read.
	kind abi.Kind
}

// maxSpans makes an object that needs no index.
const maxSpans = indexFrom

// The kinds of a span are named here because assembly sees only this package's constants.
const (
	kindNull   = abi.Null
	kindFalse  = abi.False
	kindTrue   = abi.True
	kindNumber = abi.Number
	kindString = abi.String
)

// store needs the text that the span was found in.
func (s *span) store(f *field, text string) {
	base := unsafe.Pointer(unsafe.StringData(text))
	f.key = Key{(*byte)(unsafe.Add(base, s.name)), s.id}
	f.value = Value{unsafe.Add(base, s.value), s.size, s.kind, true}
}

// findMembersPlain reads the members that start at i, for as long as they are scalars without escapes or exponents,
// with at most one space after each colon and comma. It may read only the name of the last. It returns how many it
// found and, if any, where it stopped: after the last value, or at its start.
func findMembersPlain(text string, i int, spans *[maxSpans]span) (found, end int) {
	for i < len(text) && text[i] == '"' {
		nameEnd := nextSpecial(text, i+1)
		if nameEnd+3 >= len(text) || text[nameEnd:nameEnd+2] != `":` {
			break
		}
		s := &spans[found]
		found++
		*s = span{id: NewKey(text[i+1 : nameEnd]).id, name: uint32(i + 1)}
		start := nameEnd + 2
		if text[start] == ' ' {
			start++
		}
		end = s.readScalar(text, start)
		if s.size > 0 && start == nameEnd+2 && nameEnd > i+1 {
			s.id |= verbatim
		}
		if s.kind == abi.Missing || found == maxSpans || end+2 >= len(text) || text[end] != ',' {
			break
		}
		i = end + 1
		if text[i] == ' ' {
			i++
		}
	}
	return found, end
}

// readScalar returns the position after the value at i, or i if it leaves the value unread.
func (s *span) readScalar(text string, i int) int {
	var kind abi.Kind
	var end int
	switch c := text[i]; {
	case c == '"':
		end = nextSpecial(text, i+1)
		if end == len(text) || text[end] != '"' {
			return i
		}
		s.value, s.size, s.kind = uint32(i+1), uint32(end-i-1), kindString
		return end + 1
	case c <= '9':
		if end = decimalEnd(text, i); end < 0 || end == len(text) || text[end]|0x20 == 'e' {
			return i
		}
		kind = kindNumber
	case i+len("false") > len(text):
		return i
	case strings.HasPrefix(text[i:], "true"):
		kind, end = kindTrue, i+len("true")
	case strings.HasPrefix(text[i:], "false"):
		kind, end = kindFalse, i+len("false")
	case strings.HasPrefix(text[i:], "null"):
		kind, end = kindNull, i+len("null")
	default:
		return i
	}
	s.value, s.size, s.kind = uint32(i), uint32(end-i), kind
	return end
}
