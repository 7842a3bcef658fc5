package event

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/wasmpipe/wasmpipe/abi"
)

// ParseJSON parses text, which must be valid UTF-8 and which the result
// aliases. Of repeated keys the last value wins. It reports false for anything
// but one JSON value nested at most MaxDepth deep.
func (a *Arena) ParseJSON(text string) (Value, bool) { return a.parse(text, MaxDepth) }

func (a *Arena) parse(text string, depth int) (Value, bool) {
	a.stack = a.stack[:0]
	v, end := a.parseValue(text, skipSpace(text, 0), depth)
	return v, end >= 0 && skipSpace(text, end) == len(text)
}

// Each parse function returns the position after what it read, or -1.

func (a *Arena) parseValue(text string, i, depth int) (Value, int) {
	if i >= len(text) {
		return Value{}, -1
	}
	switch text[i] {
	case '"':
		if end := nextSpecial(text, i+1); end < len(text) && text[end] == '"' {
			return scalar(abi.String, text[i+1:end], true), end + 1
		}
		unescaped, end := a.parseEscaped(text, i+1)
		return String(unescaped), end
	case '{':
		return a.parseObject(text, i, depth)
	case '[':
		return a.parseArray(text, i, depth)
	case 't':
		return parseWord(text, i, "true", abi.True)
	case 'f':
		return parseWord(text, i, "false", abi.False)
	case 'n':
		return parseWord(text, i, "null", abi.Null)
	}
	end := numberEnd(text, i)
	if end < 0 {
		return Value{}, -1
	}
	return Number(text[i:end]), end
}

func parseWord(text string, i int, word string, kind abi.Kind) (Value, int) {
	if !strings.HasPrefix(text[i:], word) {
		return Value{}, -1
	}
	return scalar(kind, text[i:i+len(word)], true), i + len(word)
}

func (a *Arena) parseObject(text string, i, depth int) (Value, int) {
	if depth == 0 {
		return Value{}, -1
	}
	i = skipSpace(text, i+1)
	if i < len(text) && text[i] == '}' {
		return a.Object(), i + 1
	}
	base := len(a.stack)
	for i < len(text) && text[i] == '"' {
		found, end := findMembers(text, i, &a.spans)
		spans := a.spans[:found]
		// Most objects are found whole, and need no stack.
		if found > 0 && len(a.stack) == base && spans[found-1].kind != abi.Missing && end < len(text) && text[end] == '}' {
			if n := a.nodeOf(spans, text); n != nil {
				return container(abi.Object, n), end + 1
			}
		}
		if found > 0 {
			i = a.pushMembers(spans, text, end, depth-1)
		} else {
			i = a.pushUnusualMember(text, i, depth-1)
		}
		if i < 0 {
			break
		}
		i = skipSpace(text, i)
		if i < len(text) && text[i] == '}' {
			return a.popObject(base), i + 1
		}
		if i >= len(text) || text[i] != ',' {
			break
		}
		i = skipSpace(text, i+1)
	}
	return Value{}, -1
}

// nodeOf makes an object of spans, with room for a timestamp. It returns nil if a key may be repeated.
func (a *Arena) nodeOf(spans []span, text string) *node {
	n := a.newNode(len(spans) + 1)
	n.fields = n.fields[:len(spans)]
	for i := range spans {
		spans[i].store(&n.fields[i], text)
	}
	var areDistinct bool
	if n.seen, areDistinct = filterOf(n.fields); !areDistinct {
		return nil
	}
	return n
}

// pushMembers puts spans on the stack. If the last lacks its value, that is read from i.
func (a *Arena) pushMembers(spans []span, text string, i, depth int) int {
	base := len(a.stack)
	a.stack = slices.Grow(a.stack, len(spans))[:base+len(spans)]
	pushed := a.stack[base:]
	for n := range spans {
		spans[n].store(&pushed[n], text)
	}
	if last := len(spans) - 1; spans[last].kind == abi.Missing {
		var member Value
		member, i = a.parseValue(text, skipSpace(text, i), depth)
		a.stack[base+last].value = member
	}
	return i
}

// pushUnusualMember reads a member that findMembers does not, such as one with an escape in its name.
func (a *Arena) pushUnusualMember(text string, i, depth int) int {
	name, i := a.parseName(text, i)
	if i < 0 {
		return -1
	}
	member, i := a.parseValue(text, i, depth)
	a.push(NewKey(name), member)
	return i
}

// push stores part by part, as node.add does.
func (a *Arena) push(key Key, v Value) {
	a.stack = append(a.stack, field{})
	pushed := &a.stack[len(a.stack)-1]
	pushed.key, pushed.value = key, v
}

// parseName reads a key and its colon, and returns the position of the value, which is within text.
func (a *Arena) parseName(text string, i int) (string, int) {
	name, i := a.parseValue(text, i, 0)
	if i < 0 {
		return "", -1
	}
	i = skipSpace(text, i)
	if i >= len(text) || text[i] != ':' {
		return "", -1
	}
	i = skipSpace(text, i+1)
	if i >= len(text) {
		return "", -1
	}
	return name.text(), i
}

// filterOf returns the filter of the members' keys, and whether those are surely distinct.
func filterOf(members []field) (seen keyFilter, areDistinct bool) {
	for i := range members {
		key := members[i].key
		if seen.mayHave(key) {
			for j := range i {
				if members[j].key.id|verbatim == key.id|verbatim {
					return seen, false
				}
			}
		}
		seen = seen.with(key)
	}
	return seen, true
}

// popObject makes an object of the stack from base, with room for a timestamp.
func (a *Arena) popObject(base int) Value {
	members := a.stack[base:]
	a.stack = a.stack[:base]
	n := a.newNode(len(members) + 1)
	if len(members) <= indexFrom {
		if seen, areDistinct := filterOf(members); areDistinct {
			n.fields, n.seen = append(n.fields, members...), seen
			return container(abi.Object, n)
		}
	}
	if len(members) > indexFrom {
		n.buildIndex(a)
	}
	for i := range members {
		key := members[i].key
		key.id &^= verbatim
		if at := n.find(key); at >= 0 {
			n.fields[at] = members[i]
		} else {
			n.putNew(a, key, members[i].value)
			n.fields[len(n.fields)-1].key = members[i].key
		}
	}
	return container(abi.Object, n)
}

func (a *Arena) parseArray(text string, i, depth int) (Value, int) {
	if depth == 0 {
		return Value{}, -1
	}
	base := len(a.stack)
	i = skipSpace(text, i+1)
	if i < len(text) && text[i] == ']' {
		return a.Array(), i + 1
	}
	for {
		var item Value
		item, i = a.parseValue(text, i, depth-1)
		if i < 0 {
			return Value{}, -1
		}
		a.push(Key{}, item)
		i = skipSpace(text, i)
		if i < len(text) && text[i] == ']' {
			n := a.newNode(len(a.stack) - base)
			n.fields, a.stack = append(n.fields, a.stack[base:]...), a.stack[:base]
			return container(abi.Array, n), i + 1
		}
		if i >= len(text) || text[i] != ',' {
			return Value{}, -1
		}
		i = skipSpace(text, i+1)
	}
}

// parseEscaped reads the string whose first byte is at i.
func (a *Arena) parseEscaped(text string, i int) (string, int) {
	out := a.unescaped[:0]
	for {
		// A piece at a time, so that the room that is needed goes with the string and not with the text.
		piece := text[i:min(i+unescapePiece, len(text))]
		out = slices.Grow(out, len(piece))
		copied := copyUntilSpecial(out[len(out):cap(out)], piece)
		out = out[:len(out)+copied]
		end := i + copied
		if copied == unescapePiece {
			i = end
			continue
		}
		if end < len(text) && text[end] == '"' {
			a.unescaped = out
			return a.Copy(out), end + 1
		}
		if end+1 >= len(text) || text[end] != '\\' {
			return "", -1
		}
		if at := strings.IndexByte(`"\/bfnrt`, text[end+1]); at >= 0 {
			out, i = append(out, "\"\\/\b\f\n\r\t"[at]), end+2
			continue
		}
		r, ok := unicodeEscape(text[end:])
		if !ok {
			return "", -1
		}
		i = end + unicodeEscapeSize
		if utf16.IsSurrogate(r) {
			low, _ := unicodeEscape(text[i:])
			r = utf16.DecodeRune(r, low)
			if r != utf8.RuneError {
				i += unicodeEscapeSize
			}
		}
		out = utf8.AppendRune(out, r)
	}
}

const (
	unicodeEscapeSize = len(`\u0000`)
	unescapePiece     = 1 << 10
)

func unicodeEscape(text string) (rune, bool) {
	if len(text) < unicodeEscapeSize || text[:2] != `\u` {
		return 0, false
	}
	code, err := strconv.ParseUint(text[2:unicodeEscapeSize], 16, 16)
	return rune(code), err == nil
}
