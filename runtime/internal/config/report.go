package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agext/levenshtein"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
)

const (
	maxShownErrors = 25
	// A long line is quoted only this many bytes to either side of the error.
	excerptReach = 160
	hidden       = "***"
	// Shorter secrets would be found all over ordinary words.
	minSearchedSecret = 4
)

var (
	authStart  = regexp.MustCompile(`\bauth\b[^{\n]*\{`)
	firstValue = regexp.MustCompile(`^\s*[^\s=:]*\s*(?:=>|[=:\s])\s*(.*)`)
)

// report renders errors. It does not change once Load has returned.
type report struct {
	sources map[string]*source
	// secretValues are kept out of messages.
	secretValues []string
	// secretNames stand in for the schemas in files that do not parse.
	secretNames []string
}

// Errorf returns an error that shows a place in a pipeline file, as those of Load do.
// It wraps what %w names.
func (c *Config) Errorf(at Range, format string, args ...any) error {
	cause := fmt.Errorf(format, args...)
	return &placedError{c.report.render(syntax.Error{Range: at, Message: cause.Error()}), cause}
}

type placedError struct {
	text  string
	cause error
}

func (e *placedError) Error() string { return e.text }
func (e *placedError) Unwrap() error { return e.cause }

func (r *report) join(errs []syntax.Error) error {
	slices.SortStableFunc(errs, func(a, b syntax.Error) int {
		return cmp.Or(cmp.Compare(a.Range.Filename, b.Range.Filename), cmp.Compare(a.Range.Start.Byte, b.Range.Start.Byte))
	})
	errs = slices.Compact(errs)
	var texts []string
	for _, e := range errs[:min(len(errs), maxShownErrors)] {
		texts = append(texts, r.render(e))
	}
	if more := len(errs) - maxShownErrors; more > 0 {
		texts = append(texts, fmt.Sprintf("and %d more", more))
	}
	return errors.New(strings.Join(texts, "\n"))
}

func (r *report) render(e syntax.Error) string {
	message := r.redact(e.Message)
	s := r.sources[e.Range.Filename]
	if s == nil {
		return message
	}
	start := min(max(e.Range.Start.Byte, 0), len(bytes.TrimSuffix(s.text, []byte("\n"))))
	lineStart := bytes.LastIndexByte(s.text[:start], '\n') + 1
	line, _, _ := bytes.Cut(s.text[lineStart:], []byte("\n"))
	number := strconv.Itoa(1 + bytes.Count(s.text[:start], []byte("\n")))
	column := 1 + utf8.RuneCount(s.text[lineStart:start])
	quote, marker := excerpt(line, r.secretBytes(s, lineStart, line), start-lineStart, e.Range.End.Byte-lineStart)
	return fmt.Sprintf("%s:%s:%d: %s\n  %s | %s\n  %*s | %s", s.name, number, column, message, number, quote, len(number), "", marker)
}

func (r *report) redact(message string) string {
	for _, secret := range r.secretValues {
		message = strings.ReplaceAll(message, strconv.Quote(secret), strconv.Quote(hidden))
		if len(secret) >= minSearchedSecret {
			message = strings.ReplaceAll(message, secret, hidden)
		}
	}
	secret := make([]bool, len(message))
	for _, span := range passwordsIn([]byte(message)) {
		for i := span[0]; i < span[1]; i++ {
			secret[i] = true
		}
	}
	var shown strings.Builder
	for i := range len(message) {
		if !secret[i] {
			shown.WriteByte(message[i])
		} else if i == 0 || !secret[i-1] {
			shown.WriteString(hidden)
		}
	}
	return shown.String()
}

// secretBytes says which bytes of a line must not be shown.
func (r *report) secretBytes(s *source, lineStart int, line []byte) []bool {
	secret := make([]bool, len(line))
	hide := func(start, end int) {
		for i := max(start, 0); i < min(end, len(line)); i++ {
			secret[i] = true
		}
	}
	for _, at := range s.secrets {
		hide(at.Start.Byte-lineStart, at.End.Byte-lineStart)
	}
	for _, span := range passwordsIn(line) {
		hide(span[0], span[1])
	}
	assignment := `(?i)(?:` + secretWords + `)"?\s*[=:]\s*"((?:[^"\\]|\\.)*)`
	if s.file == nil {
		// Without a parse, it is not known where a value ends or which variables reach a secret.
		names := strings.Join(append([]string{"default", "auth", "header", "key"}, r.secretNames...), "|")
		assignment = `(?i)(?:` + secretWords + `|\b(?:` + names + `))"?\s*(?:=>|[=:\s])\s*(.*)`
	}
	patterns := []*regexp.Regexp{regexp.MustCompile(assignment)}
	if s.file == nil && endsInAuth(s.text[:lineStart]) {
		patterns = append(patterns, firstValue)
	}
	for _, pattern := range patterns {
		for _, match := range pattern.FindAllSubmatchIndex(line, -1) {
			hide(match[2], match[3])
		}
	}
	return secret
}

// endsInAuth guesses whether text, which need not parse, leaves an auth block open.
func endsInAuth(text []byte) bool {
	starts := authStart.FindAllIndex(text, -1)
	if len(starts) == 0 {
		return false
	}
	depth, quoted := 1, false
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
		next, piece := i+size, string(r)
		switch {
		case secret[i]:
			for piece = hidden; next < len(line) && secret[next]; {
				next++
			}
		case i < start-excerptReach:
			for piece, next = "...", start-excerptReach; next < start && !utf8.RuneStart(line[next]); {
				next++
			}
		case i > start+excerptReach:
			piece, next = "...", len(line)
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

// closest returns the candidate that name is most likely a slip for, or "".
func closest(name string, candidates []string) string {
	const longest = 100
	if len(name) > longest {
		return ""
	}
	name = strings.ToLower(name)
	best, bestDistance := "", min(2+len(name)/8, len(name)-1)+1
	for _, candidate := range candidates {
		lower := strings.ToLower(candidate)
		distance := levenshtein.Distance(name, lower, nil)
		if len(name) >= 4 && strings.HasPrefix(lower, name) {
			distance = min(distance, 2)
		}
		if distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// suggest ends a message with the closest candidate or, failing that, with all of them.
func suggest(name string, candidates []string) string {
	if best := closest(name, candidates); best != "" {
		return fmt.Sprintf("; did you mean %q?", best)
	}
	if len(candidates) == 0 {
		return ""
	}
	return "; expected one of: " + strings.Join(candidates, ", ")
}
