package event

import (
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
	return Value{kind: kind}, i + len(word)
}

func (a *Arena) parseObject(text string, i, depth int) (Value, int) {
	if depth == 0 {
		return Value{}, -1
	}
	base := len(a.stack)
	if i = skipSpace(text, i+1); i < len(text) && text[i] == '}' {
		return a.Object(), i + 1
	}
	for i < len(text) && text[i] == '"' {
		var key string
		if end := nextSpecial(text, i+1); end < len(text) && text[end] == '"' {
			key, i = text[i+1:end], end+1
		} else if key, i = a.parseEscaped(text, i+1); i < 0 {
			break
		}
		if i = skipSpace(text, i); i >= len(text) || text[i] != ':' {
			break
		}
		var member Value
		if member, i = a.parseValue(text, skipSpace(text, i+1), depth-1); i < 0 {
			break
		}
		a.stack = append(a.stack, field{key, member})
		if i = skipSpace(text, i); i < len(text) && text[i] == '}' {
			return a.popObject(base), i + 1
		}
		if i >= len(text) || text[i] != ',' {
			break
		}
		i = skipSpace(text, i+1)
	}
	return Value{}, -1
}

// popObject makes an object of the stack from base, with room for a timestamp.
func (a *Arena) popObject(base int) Value {
	members := a.stack[base:]
	a.stack = a.stack[:base]
	n := a.newNode(len(members) + 1)
	for i := range members {
		member := &members[i]
		if bit := keyBit(member.key); n.seen&bit == 0 && i < indexFrom {
			n.seen |= bit
			n.fields = append(n.fields, *member)
		} else {
			n.put(a, member.key, member.value)
		}
	}
	return container(abi.Object, n)
}

func (a *Arena) parseArray(text string, i, depth int) (Value, int) {
	if depth == 0 {
		return Value{}, -1
	}
	base := len(a.stack)
	if i = skipSpace(text, i+1); i < len(text) && text[i] == ']' {
		return a.Array(), i + 1
	}
	for {
		var item Value
		if item, i = a.parseValue(text, i, depth-1); i < 0 {
			return Value{}, -1
		}
		a.stack = append(a.stack, field{value: item})
		if i = skipSpace(text, i); i < len(text) && text[i] == ']' {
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
		end := nextSpecial(text, i)
		out = append(out, text[i:end]...)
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
			if r = utf16.DecodeRune(r, low); r != utf8.RuneError {
				i += unicodeEscapeSize
			}
		}
		out = utf8.AppendRune(out, r)
	}
}

const unicodeEscapeSize = len(`\u0000`)

func unicodeEscape(text string) (rune, bool) {
	if len(text) < unicodeEscapeSize || text[:2] != `\u` {
		return 0, false
	}
	code, err := strconv.ParseUint(text[2:unicodeEscapeSize], 16, 16)
	return rune(code), err == nil
}
