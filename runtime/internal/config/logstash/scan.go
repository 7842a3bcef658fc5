package logstash

import (
	"fmt"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
)

// scanner reads files as one text, since a section may begin in one file and end in the next.
type scanner struct {
	files []File
	text  string
	at    int
	// fileStarts and lineStarts are offsets in text.
	fileStarts, lineStarts []int
	comments               []syntax.Comment
	// commentsEnd is where the last comment ends, so that looking ahead records none twice.
	commentsEnd int
}

func newScanner(files []File) scanner {
	s := scanner{files: files, lineStarts: []int{0}}
	var all strings.Builder
	for _, file := range files {
		s.fileStarts = append(s.fileStarts, all.Len())
		all.Write(file.Text)
		all.WriteByte('\n')
	}
	s.text = all.String()
	for i := range len(s.text) {
		if s.text[i] == '\n' {
			s.lineStarts = append(s.lineStarts, i+1)
		}
	}
	return s
}

// between returns the place of some text, cut off at the end of the file that it starts in.
func (s *scanner) between(start, end int) syntax.Range {
	i := sort.SearchInts(s.fileStarts, start+1) - 1
	base := s.fileStarts[i]
	firstLine := sort.SearchInts(s.lineStarts, base)
	position := func(offset int) syntax.Pos {
		offset = min(offset, base+len(s.files[i].Text))
		return syntax.Pos{Line: sort.SearchInts(s.lineStarts, offset+1) - firstLine, Byte: offset - base}
	}
	return syntax.Range{Filename: s.files[i].Name, Start: position(start), End: position(end)}
}

// since returns the place of what was read from start on.
func (s *scanner) since(start int) syntax.Range { return s.between(start, s.at) }

// abort ends the parse. After one syntax error the rest of a file means nothing.
func (s *scanner) abort(start, end int, format string, args ...any) {
	panic(&syntax.Error{Range: s.between(start, end), Message: fmt.Sprintf(format, args...)})
}

// expected aborts at the current character. It does not repeat the text there, which may be secret.
func (s *scanner) expected(what string) {
	r, size := utf8.DecodeRuneInString(s.text[s.at:])
	switch {
	case s.isAtEnd():
		s.abort(s.at, s.at, "expected %s, but the text ends", what)
	case r > unicode.MaxASCII && unicode.In(r, unicode.Zs, unicode.Cf) || unicode.IsControl(r):
		s.abort(s.at, s.at+size, "expected %s, but there is an invisible character here (%U): replace it with a plain space", what, r)
	case strings.ContainsRune("“”‘’", r):
		s.abort(s.at, s.at+size, "expected %s, but this is a curly quote: replace it with a plain one", what)
	}
	s.abort(s.at, s.at+size, "expected %s", what)
}

func (s *scanner) isAtEnd() bool { return s.at == len(s.text) }

// skip passes white space and comments.
func (s *scanner) skip() {
	for {
		s.run(func(b byte) bool { return b == ' ' || b == '\t' || b == '\n' || b == '\r' })
		if !s.sees("#") {
			return
		}
		start := s.at
		comment := s.run(func(b byte) bool { return b != '\n' })
		if start >= s.commentsEnd {
			s.commentsEnd = s.at
			before := s.text[strings.LastIndexByte(s.text[:start], '\n')+1 : start]
			s.comments = append(s.comments, syntax.Comment{Text: comment, Range: s.since(start), Trails: strings.TrimSpace(before) != ""})
		}
	}
}

// run reads the bytes that pass a test.
func (s *scanner) run(accepts func(byte) bool) string {
	start := s.at
	for !s.isAtEnd() && accepts(s.text[s.at]) {
		s.at++
	}
	return s.text[start:s.at]
}

func (s *scanner) sees(prefix string) bool { return strings.HasPrefix(s.text[s.at:], prefix) }

// accept reads a token if it comes next, and otherwise moves nothing.
func (s *scanner) accept(token string) bool {
	start := s.at
	s.skip()
	if s.sees(token) {
		s.at += len(token)
		return true
	}
	s.at = start
	return false
}

// acceptWord is accept for a keyword, which must not be the start of a longer name.
func (s *scanner) acceptWord(keyword string) bool {
	start := s.at
	s.skip()
	if s.run(isNameByte) == keyword {
		return true
	}
	s.at = start
	return false
}

// delimited reads up to the next copy of the current character that follows no backslash, and returns what is between.
func (s *scanner) delimited(what string) string {
	start := s.at
	delimiter := s.text[start]
	for s.at++; !s.isAtEnd(); s.at++ {
		if s.text[s.at] == delimiter && s.text[s.at-1] != '\\' {
			s.at++
			return s.text[start+1 : s.at-1]
		}
	}
	s.abort(start, start+1, `this %s has no closing %c; one that follows \ does not count`, what, delimiter)
	return ""
}

func isDigit(b byte) bool    { return b-'0' < 10 }
func isWordByte(b byte) bool { return (b|0x20)-'a' < 26 || b == '_' || isDigit(b) }
func isNameByte(b byte) bool { return isWordByte(b) || b == '-' }
