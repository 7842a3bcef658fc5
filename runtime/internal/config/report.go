package config

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
)

const (
	hidden = "***"
	// Shorter secrets would be found all over ordinary words.
	minSearchedSecret = 4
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

// LineOf narrows an option's place to one line of its text, counted from 1. If the text is not written out on lines of
// its own, or the line is 0, the place stays as it is.
func (c *Config) LineOf(option Range, line int) Range {
	s := c.report.sources[option.Filename]
	if s == nil || line < 1 {
		return option
	}
	lines := bytes.SplitAfter(s.text[option.Start.Byte:option.End.Byte], []byte("\n"))
	opening := slices.IndexFunc(lines, textOpening.Match)
	index := opening + line - 1
	if opening >= 0 && bytes.HasPrefix(textOpening.Find(lines[opening]), []byte("<<")) {
		index++
	}
	if opening < 0 || index == 0 || index >= len(lines) {
		return option
	}
	at := option
	at.Start.Byte += len(bytes.Join(lines[:index], nil))
	at.Start.Line += index
	at.End = at.Start
	at.End.Byte += len(bytes.TrimRight(lines[index], "\n"))
	at.Start.Byte += len(lines[index]) - len(bytes.TrimLeft(lines[index], " \t"))
	return at
}

// textOpening finds a quote, or the start of a heredoc, whose text begins on the next line.
var textOpening = regexp.MustCompile(`["']|<<`)

type placedError struct {
	text  string
	cause error
}

func (e *placedError) Error() string { return e.text }
func (e *placedError) Unwrap() error { return e.cause }

// InvalidError is the error of Load for files that parse, and have errors.
type InvalidError struct {
	// Rest has each pipeline with only its blocks that have no errors, and without
	// switches. It is for finding further errors, and must not be run.
	Rest *Config
	text string
}

func (e *InvalidError) Error() string { return e.text }

// render shows errors in source order, each once.
func (r *report) render(errs ...syntax.Error) string {
	slices.SortStableFunc(errs, func(a, b syntax.Error) int {
		return cmp.Or(cmp.Compare(a.Range.Filename, b.Range.Filename), cmp.Compare(a.Range.Start.Byte, b.Range.Start.Byte))
	})
	var texts []string
	var q *quoter
	seen := map[syntax.Error]bool{}
	for _, e := range errs {
		if seen[e] {
			continue
		}
		seen[e] = true
		text := r.redact(e.Message)
		if s := r.sources[e.Range.Filename]; s != nil {
			if q == nil || q.source != s {
				q = newQuoter(s, r.secretNames)
			}
			text = q.show(e.Range, text)
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, "\n")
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
		fill(secret[span[0]:span[1]])
	}
	return masked(message, secret)
}

// masked hides each run of the bytes that are marked secret.
func masked(text string, secret []bool) string {
	var shown strings.Builder
	for i := range len(text) {
		if !secret[i] {
			shown.WriteByte(text[i])
		} else if i == 0 || !secret[i-1] {
			shown.WriteString(hidden)
		}
	}
	return shown.String()
}
