package timefmt

import (
	"errors"
	"fmt"
	"strings"
)

const maxPatternLength = 1024

// token is a run of one pattern letter or, when letter is 0, literal text.
type token struct {
	letter  byte
	count   int
	literal string
}

// tokenize splits a pattern. Literal text between two letters is one token.
func tokenize(pattern string, dialect Dialect) ([]token, error) {
	if pattern == "" {
		return nil, errors.New("the pattern is empty")
	}
	if len(pattern) > maxPatternLength {
		return nil, fmt.Errorf("the pattern is longer than %d bytes", maxPatternLength)
	}
	var tokens []token
	quoted, sections := false, 0
	for i := 0; i < len(pattern); i++ {
		c := pattern[i]
		syntax := !quoted && dialect == JavaTime
		switch {
		case c == '\'' && byteAt(pattern, i+1) == '\'':
			tokens = appendLiteral(tokens, "'")
			i++
		case c == '\'':
			quoted = !quoted
		case !quoted && isLetter(c):
			count := len(pattern[i:]) - len(strings.TrimLeft(pattern[i:], pattern[i:i+1]))
			tokens = append(tokens, token{letter: c, count: count})
			i += count - 1
		case syntax && c == '[': // An instant has every field, so optional sections are always written.
			sections++
		case syntax && c == ']':
			sections--
			if sections < 0 {
				return nil, errors.New("] has no [ before it")
			}
		case syntax && (c == '#' || c == '{' || c == '}'):
			return nil, fmt.Errorf("%q is reserved; put it in single quotes", string(c))
		default:
			tokens = appendLiteral(tokens, pattern[i:i+1])
		}
	}
	// Joda-Time lets a quote run to the end of the pattern.
	if quoted && dialect == JavaTime {
		return nil, errors.New("a single quote is not closed")
	}
	return tokens, nil
}

func appendLiteral(tokens []token, text string) []token {
	if last := len(tokens) - 1; last >= 0 && tokens[last].letter == 0 {
		tokens[last].literal += text
		return tokens
	}
	return append(tokens, token{literal: text})
}

func (t token) isNumeric() bool {
	return strings.IndexByte("CxyYdhHmsSeDwkK", t.letter) >= 0 || t.letter == 'M' && t.count <= 2
}

func (t token) errUnknown() error {
	return fmt.Errorf("unknown pattern letter %q; put literal text in single quotes, as in 'T'", string(t.letter))
}
