package expression

import (
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

func lower(s *state, args []event.Value) event.Value {
	return s.changeCase(args[0], 'A', strings.ToLower)
}
func upper(s *state, args []event.Value) event.Value {
	return s.changeCase(args[0], 'a', strings.ToUpper)
}

// changeCase flips the 26 letters from first on, and leaves text beyond ASCII to change.
func (s *state) changeCase(v event.Value, first byte, change func(string) string) event.Value {
	text := append(s.scratch[:0], v.Text()...)
	for i, b := range text {
		if b >= utf8.RuneSelf {
			return s.own(change(v.Text()))
		}
		if b-first < 26 {
			text[i] ^= 'a' - 'A'
		}
	}
	return s.text(text)
}

func title(s *state, args []event.Value) event.Value {
	startsWord := true
	return s.own(strings.Map(func(r rune) rune {
		wasStart := startsWord
		startsWord = unicode.IsSpace(r) || r < utf8.RuneSelf && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
		if wasStart {
			return unicode.ToTitle(r)
		}
		return r
	}, args[0].Text()))
}

func chomp(_ *state, args []event.Value) event.Value {
	return event.String(strings.TrimRight(args[0].Text(), "\r\n"))
}

func trimSpace(_ *state, args []event.Value) event.Value {
	return event.String(strings.TrimSpace(args[0].Text()))
}

func trim(s *state, args []event.Value) event.Value {
	s.Spend(len(args[0].Text()) * (len(args[1].Text()) / 16))
	return event.String(strings.Trim(args[0].Text(), args[1].Text()))
}

func trimPrefix(_ *state, args []event.Value) event.Value {
	return event.String(strings.TrimPrefix(args[0].Text(), args[1].Text()))
}

func trimSuffix(_ *state, args []event.Value) event.Value {
	return event.String(strings.TrimSuffix(args[0].Text(), args[1].Text()))
}

func containsText(_ *state, args []event.Value) event.Value {
	return event.Bool(strings.Contains(args[0].Text(), args[1].Text()))
}

func baseName(_ *state, args []event.Value) event.Value {
	return event.String(path.Base(args[0].Text()))
}
func dirName(s *state, args []event.Value) event.Value { return s.own(path.Dir(args[0].Text())) }

func reverseText(s *state, args []event.Value) event.Value {
	runes := []rune(args[0].Text())
	slices.Reverse(runes)
	return s.own(string(runes))
}

// substring counts characters. A negative offset counts from the end, and a negative length takes the rest.
func substring(_ *state, args []event.Value) event.Value {
	text := args[0].Text()
	offset, length := intOf(args[1]), intOf(args[2])
	if offset < 0 {
		offset += utf8.RuneCountInString(text)
	}
	text = text[byteOffset(text, offset):]
	if length >= 0 {
		text = text[:byteOffset(text, length)]
	}
	return event.String(text)
}

func byteOffset(text string, characters int) int {
	for at := range text {
		if characters <= 0 {
			return at
		}
		characters--
	}
	return len(text)
}

func split(s *state, args []event.Value) event.Value {
	separator, text := args[0].Text(), args[1].Text()
	s.afford(len(text) + elementBytes*(1+strings.Count(text, separator)))
	parts := s.stack[len(s.stack):]
	for part := range strings.SplitSeq(text, separator) {
		parts = append(parts, event.String(part))
	}
	s.reserve(len(parts))
	return s.arena.Array(parts...)
}

// reserve keeps room on the stack for so many values next time, within reason.
func (s *state) reserve(values int) { s.stack = slices.Grow(s.stack, min(values, 256)) }

func join(s *state, args []event.Value) event.Value {
	separator := args[0].Text()
	text := s.scratch[:0]
	isFirst := true
	for _, list := range args[1:] {
		for _, item := range list.All() {
			if !isScalar(item) {
				return s.refuse("each item must be text, a number or a bool")
			}
			if !isFirst {
				s.afford(len(separator))
				text = append(text, separator...)
			}
			isFirst = false
			text = append(text, item.Text()...)
		}
	}
	return s.text(text)
}
