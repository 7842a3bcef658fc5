package event

import (
	"math/bits"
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

// parseObject reads the commonest members, plain strings, without a call.
func (a *Arena) parseObject(text string, i, depth int) (Value, int) {
	if depth == 0 {
		return Value{}, -1
	}
	i = skipSpace(text, i+1)
	if i < len(text) && text[i] == '}' {
		return a.Object(), i + 1
	}
	base, seen, mayRepeat := len(a.stack), keyFilter{}, false
	for i < len(text) && text[i] == '"' {
		var name string
		end := i + 1
		for ; end+wordSize <= len(text); end += wordSize {
			if found := specials(wordAt(text, end)); found != 0 {
				end += bits.TrailingZeros64(found) >> 3
				break
			}
		}
		isVerbatim := end+2 < len(text) && text[end] == '"' && text[end+1] == ':' && text[end+2] > ' '
		if isVerbatim {
			name, i = text[i+1:end], end+2
		} else if name, i = a.parseName(text, i); i < 0 {
			break
		}
		key := NewKey(name)
		if seen.mayHave(key) {
			mayRepeat = mayRepeat || mayHave(a.stack[base:], key)
		}
		seen = seen.with(key)

		var member Value
		end = i + 1
		if text[i] == '"' {
			for ; end+wordSize <= len(text); end += wordSize {
				if found := specials(wordAt(text, end)); found != 0 {
					end += bits.TrailingZeros64(found) >> 3
					break
				}
			}
		}
		if text[i] == '"' && end < len(text) && text[end] == '"' {
			member, i = scalar(abi.String, text[i+1:end], true), end+1
		} else if member, i = a.parseValue(text, i, depth-1); i < 0 {
			break
		}
		// An empty string need not point to where it was cut from.
		if isVerbatim && member.plain && member.size > 0 && name != "" {
			key.id |= verbatim
		}
		a.stack = append(a.stack, field{})
		pushed := &a.stack[len(a.stack)-1]
		pushed.key, pushed.value = key, member

		i = skipSpace(text, i)
		if i < len(text) && text[i] == '}' {
			return a.popObject(base, seen, mayRepeat), i + 1
		}
		if i >= len(text) || text[i] != ',' {
			break
		}
		i = skipSpace(text, i+1)
	}
	return Value{}, -1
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

// mayHave errs toward true.
func mayHave(members []field, key Key) bool {
	if len(members) > indexFrom {
		return true
	}
	for i := range members {
		if members[i].key.id&^verbatim == key.id {
			return true
		}
	}
	return false
}

// popObject makes an object of the stack from base, with room for a timestamp.
func (a *Arena) popObject(base int, seen keyFilter, mayRepeat bool) Value {
	members := a.stack[base:]
	a.stack = a.stack[:base]
	n := a.newNode(len(members) + 1)
	if !mayRepeat && len(members) <= indexFrom {
		n.fields, n.seen = append(n.fields, members...), seen
		return container(abi.Object, n)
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
		a.stack = append(a.stack, field{value: item})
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
			r = utf16.DecodeRune(r, low)
			if r != utf8.RuneError {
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
