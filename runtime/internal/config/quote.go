package config

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A long line is quoted only this many bytes to either side of the error.
const excerptReach = 160

var (
	secretAssignment = regexp.MustCompile(`(?i)(?:` + secretWords + `)"?\s*(?:=>|[=:])\s*"((?:[^"\\]|\\.)*)`)
	authStart        = regexp.MustCompile(`\bauth\b[^{\n]*\{`)
	firstValue       = regexp.MustCompile(`^\s*[^\s=:]*\s*(?:=>|[=:\s])\s*(.*)`)
)

// quoter shows places in one file, without its secrets. It must be given them in
// source order: it only moves forward, so that many errors take one pass.
type quoter struct {
	source *source
	// assignment finds a value that its name shows to be secret.
	assignment *regexp.Regexp

	// offset is the last place that was shown, and number and column say where that is.
	offset, number, column int
	lineStart              int
	line                   []byte
	// secret says which bytes of line to hide. It is nil until the line has been read.
	secret []bool
}

// newQuoter takes the names of secret options, as patterns, for a file that does not parse.
func newQuoter(s *source, secretNames []string) *quoter {
	q := &quoter{source: s, assignment: secretAssignment, number: 1, column: 1}
	if s.file == nil {
		// Without a parse, it is not known where a value ends or which variables reach a secret.
		names := strings.Join(append([]string{"default", "auth", "header", "key"}, secretNames...), "|")
		q.assignment = regexp.MustCompile(`(?i)(?:` + secretWords + `|\b(?:` + names + `))"?\s*(?:=>|[=:\s])\s*(.*)`)
	}
	return q
}

// show returns a message with its place before it, and its source line below.
func (q *quoter) show(at Range, message string) string {
	q.moveTo(min(max(at.Start.Byte, 0), len(bytes.TrimSuffix(q.source.text, []byte("\n")))))
	number := strconv.Itoa(q.number)
	quote, marker := excerpt(q.line, q.secret, q.offset-q.lineStart, at.End.Byte-q.lineStart)
	return fmt.Sprintf("%s:%s:%d: %s\n  %s | %s\n  %*s | %s", q.source.name, number, q.column, message, number, quote, len(number), "", marker)
}

func (q *quoter) moveTo(offset int) {
	passed := q.source.text[q.offset:offset]
	if i := bytes.LastIndexByte(passed, '\n'); i >= 0 {
		q.number += bytes.Count(passed, []byte("\n"))
		q.column = 1
		q.lineStart = q.offset + i + 1
		q.secret = nil
		passed = passed[i+1:]
	}
	q.column += utf8.RuneCount(passed)
	q.offset = offset
	if q.secret == nil {
		q.line, _, _ = bytes.Cut(q.source.text[q.lineStart:], []byte("\n"))
		q.secret = q.secretBytes()
	}
}

func (q *quoter) secretBytes() []bool {
	secret := make([]bool, len(q.line))
	if q.source.isSecret != nil {
		copy(secret, q.source.isSecret[q.lineStart:])
	}
	for _, span := range passwordsIn(q.line) {
		fill(secret[span[0]:span[1]])
	}
	patterns := []*regexp.Regexp{q.assignment}
	if q.source.file == nil && endsInAuth(q.source.text[:q.lineStart]) {
		patterns = append(patterns, firstValue)
	}
	for _, pattern := range patterns {
		for _, match := range pattern.FindAllSubmatchIndex(q.line, -1) {
			fill(secret[match[2]:match[3]])
		}
	}
	return secret
}

func fill(marks []bool) {
	for i := range marks {
		marks[i] = true
	}
}

// endsInAuth guesses whether text, which need not parse, leaves an auth block open.
func endsInAuth(text []byte) bool {
	starts := authStart.FindAllIndex(text, -1)
	if len(starts) == 0 {
		return false
	}
	depth := 1
	quoted := false
	for i := starts[len(starts)-1][1]; i < len(text) && depth > 0; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"' || c == '\n':
			quoted = c == '"' && !quoted
		case c == '{' && !quoted:
			depth++
		case c == '}' && !quoted:
			depth--
		}
	}
	return depth > 0
}

// excerpt returns a line for display, and the marks to put under its bytes from start to end.
func excerpt(line []byte, secret []bool, start, end int) (quote, marker string) {
	var text, marks strings.Builder
	end = max(end, start+1)
	for i := 0; i < len(line); {
		r, size := utf8.DecodeRune(line[i:])
		next := i + size
		piece := string(r)
		switch {
		case secret[i]:
			piece = hidden
			for next < len(line) && secret[next] {
				next++
			}
		case i < start-excerptReach:
			piece = "..."
			next = start - excerptReach
			for next < start && !utf8.RuneStart(line[next]) {
				next++
			}
		case i > start+excerptReach:
			piece = "..."
			next = len(line)
		case r != '\t' && unicode.IsControl(r):
			piece = string(unicode.ReplacementChar)
		}
		text.WriteString(piece)
		switch width := utf8.RuneCountInString(piece); {
		case next > start && i < end:
			marks.WriteString(strings.Repeat("^", width))
		case i < start && piece == "\t":
			marks.WriteString(piece)
		case i < start:
			marks.WriteString(strings.Repeat(" ", width))
		}
		i = next
	}
	if start >= len(line) {
		marks.WriteByte('^')
	}
	return text.String(), marks.String()
}
