package otlp

import (
	"bytes"
	"encoding/json"
)

// cursor reads JSON that is known to be valid, and so treats commas and colons as space.
type cursor struct{ rest []byte }

// peek returns the first byte of the next token.
func (c *cursor) peek() byte {
	for {
		switch first := c.rest[0]; first {
		case ' ', '\t', '\r', '\n', ',', ':':
			c.rest = c.rest[1:]
		default:
			return first
		}
	}
}

// enter passes the bracket that peek has found.
func (c *cursor) enter() { c.rest = c.rest[1:] }

// hasMore reports whether the open array or object goes on, and otherwise leaves it.
func (c *cursor) hasMore() bool {
	if first := c.peek(); first != ']' && first != '}' {
		return true
	}
	c.rest = c.rest[1:]
	return false
}

// token passes a string, a number or a word, and returns it as it is written.
func (c *cursor) token() (token []byte, hasEscapes bool) {
	end := 1
	if c.peek() == '"' {
		for ; c.rest[end] != '"'; end++ {
			if c.rest[end] == '\\' {
				hasEscapes = true
				end++
			}
		}
		end++
	} else {
		end = bytes.IndexAny(c.rest, ",]} \t\r\n")
	}
	token, c.rest = c.rest[:end], c.rest[end:]
	return token, hasEscapes
}

// scalar returns a string's text, or the spelling of a number or a word.
func (c *cursor) scalar() []byte {
	token, hasEscapes := c.token()
	switch {
	case hasEscapes:
		var text string
		_ = json.Unmarshal(token, &text) // it is valid
		return []byte(text)
	case token[0] == '"':
		return token[1 : len(token)-1]
	}
	return token
}

// skip passes one value of any kind.
func (c *cursor) skip() {
	for open := 0; ; {
		switch c.peek() {
		case '[', '{':
			open++
			c.rest = c.rest[1:]
		case ']', '}':
			open--
			c.rest = c.rest[1:]
		default:
			c.token()
		}
		if open == 0 {
			return
		}
	}
}
