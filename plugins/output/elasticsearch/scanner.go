package elasticsearch

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// maxDepth bounds the stack that skipping a value takes.
const maxDepth = 200

// scanner reads JSON from the front, since encoding/json is too large and slow
// for a guest. It checks structure, but not the spelling of numbers or the bytes
// of strings. After a fault it has no text left, so every loop over it ends.
type scanner struct {
	text   []byte
	failed bool
}

func (s *scanner) fail() { s.text, s.failed = nil, true }

// peek skips white space and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for ; len(s.text) > 0; s.text = s.text[1:] {
		if c := s.text[0]; c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
	}
	return 0
}

func (s *scanner) atEnd() bool { return s.peek() == 0 && len(s.text) == 0 && !s.failed }

func (s *scanner) take(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.text = s.text[1:]
	return true
}

func (s *scanner) expect(c byte) {
	if !s.take(c) {
		s.fail()
	}
}

// open enters an object or array, and reports whether there is anything in it.
func (s *scanner) open(bracket byte) bool {
	s.expect(bracket)
	const toCloser = '}' - '{'
	return !s.failed && !s.take(bracket+toCloser)
}

// next reports whether another member or element follows, or else leaves the object or array.
func (s *scanner) next(closer byte) bool {
	if s.take(',') {
		return true
	}
	s.expect(closer)
	return false
}

// key reads a member's name and its colon.
func (s *scanner) key() []byte {
	name := s.string()
	s.expect(':')
	return name
}

// word reads a number, true, false or null.
func (s *scanner) word() []byte {
	s.peek()
	end := 0
	for end < len(s.text) && strings.IndexByte(",]} \n\r\t", s.text[end]) < 0 {
		end++
	}
	word := s.text[:end]
	s.text = s.text[end:]
	switch string(word) {
	case "true", "false", "null":
	default:
		if end == 0 || len(bytes.Trim(word, "0123456789+-.eE")) > 0 {
			s.fail()
		}
	}
	return word
}

func (s *scanner) skip(depth int) {
	switch c := s.peek(); {
	case depth > maxDepth:
		s.fail()
	case c == '"':
		s.string()
	case c == '[':
		for more := s.open('['); more; more = s.next(']') {
			s.skip(depth + 1)
		}
	case c == '{':
		for more := s.open('{'); more; more = s.next('}') {
			s.key()
			s.skip(depth + 1)
		}
	default:
		s.word()
	}
}

// optionalString reads any value, and returns "" unless it is a string.
func (s *scanner) optionalString() string {
	if s.peek() == '"' {
		return string(s.string())
	}
	s.skip(0)
	return ""
}

// string returns a string's text, which may alias the scanner's.
func (s *scanner) string() []byte {
	s.expect('"')
	var unescaped []byte
	for i := 0; i < len(s.text); i++ {
		switch s.text[i] {
		case '"':
			last := s.text[:i]
			s.text = s.text[i+1:]
			if unescaped == nil {
				return last
			}
			return append(unescaped, last...)
		case '\\':
			unescaped, s.text = append(unescaped, s.text[:i]...), s.text[i:]
			unescaped, i = utf8.AppendRune(unescaped, s.escape()), -1
		}
	}
	s.fail()
	return nil
}

// escape reads a backslash and what belongs to it.
func (s *scanner) escape() rune {
	if r, ok := unicodeEscape(s.text); ok {
		s.text = s.text[len(`\u0000`):]
		if low, ok := unicodeEscape(s.text); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
			s.text = s.text[len(`\u0000`):]
			return utf16.DecodeRune(r, low)
		}
		return r
	}
	if len(s.text) >= 2 {
		if i := strings.IndexByte(`"\/bfnrt`, s.text[1]); i >= 0 {
			s.text = s.text[2:]
			return rune("\"\\/\b\f\n\r\t"[i])
		}
	}
	s.fail()
	return utf8.RuneError
}

func unicodeEscape(text []byte) (rune, bool) {
	if len(text) < len(`\u0000`) || string(text[:2]) != `\u` {
		return 0, false
	}
	code, err := strconv.ParseUint(string(text[2:6]), 16, 16)
	return rune(code), err == nil
}
