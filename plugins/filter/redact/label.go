package redact

import (
	"bytes"
	"strings"
)

// labels end the names that give away a secret. A space stands for a hyphen, an underscore or nothing.
var labels = [...]string{
	"token", "secret", "password", "passwd", "pwd", "pass phrase", "password confirmation",
	"api key", "access key", "secret key", "private key", "secret key base",
}

// separatorPattern leads from a name, which may be in quotes or brackets, to its value.
const separatorPattern = `(?:\\*+["']|%22)?(?:\]|%5[Dd])?[ \t]*+(?:=>|[:=]=?|%3[ADad])[ \t]*+`

// labelPattern ends where a secret value starts, which is after the b of b'x' and the Some of Some("x").
func labelPattern() string {
	return "(?i:" + strings.ReplaceAll(strings.Join(labels[:], "|"), " ", "[_-]?") + ")" + separatorPattern +
		`(?:[bruBRU]{1,2}(?=\\*+["'])|\w++(?=\(b?\\*+["']))?`
}

// isLabel reports whether a field with this name holds a secret.
func isLabel(name []byte) bool {
	for _, label := range &labels {
		if endsWith(name, label) {
			return true
		}
	}
	return endsWith(name, "authorization")
}

func endsWith(name []byte, label string) bool {
	end := len(name)
	for i := len(label) - 1; i >= 0; i-- {
		switch {
		case end == 0:
			return false
		case label[i] != ' ':
			end--
			if name[end]|0x20 != label[i] {
				return false
			}
		case name[end-1] == '_' || name[end-1] == '-':
			end--
		}
	}
	return true
}

// valueReader finds the secrets in the value after a label. A pattern cannot, since brackets and escapes nest.
// Each method takes the place where something starts, and returns where it ends.
type valueReader struct {
	text  []byte
	found func(start, end int)
}

func (r valueReader) report(start, end int) {
	if start < end {
		r.found(start, end)
	}
}

func (r valueReader) is(at int, anyOf string) bool {
	return at < len(r.text) && strings.IndexByte(anyOf, r.text[at]) >= 0
}

func (r valueReader) skip(at int, anyOf string) int {
	for r.is(at, anyOf) {
		at++
	}
	return at
}

// isQuote also holds at the backslashes before a quote.
func (r valueReader) isQuote(at int) bool { return r.is(r.skip(at, `\`), `"'`) }

const (
	blanks           = " \t\r\n\f\v"
	openers, closers = "[{(", "]})"
)

func (r valueReader) value(at int) int {
	if r.isQuote(at) {
		start, end, after := r.quoted(at)
		r.report(start, end)
		return after
	}
	end := at
	if r.is(at, openers) {
		// Without a quote at its start this may be a password that starts with a bracket.
		if first := r.skip(at, openers+blanks); r.isQuote(first) || r.is(first, "bu") && r.isQuote(first+1) {
			return r.container(at)
		}
		end = valueReader{r.text, func(int, int) {}}.container(at)
	}
	end = r.bare(end, blanks+"&,;")
	r.report(at, end)
	return end
}

// quoted also returns the text between the quotes. A string that is not closed runs to the end.
func (r valueReader) quoted(at int) (start, end, after int) {
	start = r.skip(at, `\`) + 1
	// Each string that this one lies in has doubled its backslashes, and put one more before its quotes.
	escapes, quote := start-1-at, r.text[start-1]
	for i, run := start, 0; i < len(r.text); i++ {
		switch c := r.text[i]; {
		case c == '\\':
			run++
		case c != quote || run%(2*escapes+2) != escapes:
			run = 0
		case escapes == 0 && i+1 < len(r.text) && r.text[i+1] == quote: // doubled, as in SQL and YAML
			i, run = i+1, 0
		default:
			return start, i - escapes, i + 1
		}
	}
	return start, len(r.text), len(r.text)
}

// bare ends at one of stops, or at a quote that is not in the middle of a word.
func (r valueReader) bare(at int, stops string) int {
	for at < len(r.text) && !r.is(at, stops) {
		next := r.skip(at, `\`)
		if r.is(next, `"'`) && (next+1 == len(r.text) || r.is(next+1, blanks+closers+`,;:&"'\/>`)) {
			break
		}
		at = max(next, at+1)
	}
	return at
}

// container reports all that is in brackets, but for the quoted names of members.
func (r valueReader) container(at int) int {
	for depth := 0; at < len(r.text); {
		switch {
		case r.is(at, openers):
			depth, at = depth+1, at+1
		case r.is(at, closers):
			depth, at = depth-1, at+1
			if depth == 0 {
				return at
			}
		case r.is(at, blanks+",:=>") || r.is(at, "bu") && r.isQuote(at+1):
			at++
		case r.isQuote(at):
			start, end, after := r.quoted(at)
			if rest := r.text[r.skip(after, blanks):]; !bytes.HasPrefix(rest, []byte(":")) && !bytes.HasPrefix(rest, []byte("=>")) {
				r.report(start, end)
			}
			at = after
		default:
			end := r.bare(at, blanks+openers+closers+`,"'`)
			r.report(at, end)
			at = end
		}
	}
	return at
}
