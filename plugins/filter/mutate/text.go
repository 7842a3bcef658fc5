package mutate

import (
	"bytes"
	"unicode/utf8"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// editText adds steps that change strings, alone or in an array. Other elements
// are kept, unless strictOption names the option that fails on them.
func (p *plan) editText(fields []sdk.Field, appendChanged func(dst, text []byte) []byte, strictOption string) {
	for _, field := range fields {
		failure := strictOption + ": " + field.String() + " has an element that is not a string"
		p.edit(field, func(e sdk.Event, v sdk.Value) {
			switch v.Kind {
			case sdk.String:
				p.scratch = appendChanged(p.scratch[:0], v.Data)
				if !bytes.Equal(p.scratch, v.Data) {
					e.Set(field, sdk.Text(p.scratch))
				}
			case sdk.Array:
				array := p.begin(sdk.Array)
				for item := range v.Items() {
					if item.Kind == sdk.String {
						text := p.scratch.Begin(sdk.String)
						p.scratch = appendChanged(p.scratch, item.Data)
						p.scratch.End(text)
					} else if p.scratch.Value(item); strictOption != "" {
						e.Fail(failure)
						return
					}
				}
				e.Set(field, p.scratch.End(array))
			}
		})
	}
}

// isSpace is Ruby's white space, which is ASCII and includes NUL.
func isSpace(c byte) bool { return c == ' ' || c-'\t' <= '\r'-'\t' || c == 0 }

func strip(text []byte) []byte {
	for len(text) > 0 && isSpace(text[0]) {
		text = text[1:]
	}
	for len(text) > 0 && isSpace(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}

func appendStripped(dst, text []byte) []byte { return append(dst, strip(text)...) }

// split follows Ruby: empty pieces at the end are dropped, a single space stands
// for any run of white space, and an empty separator gives the characters.
func (p *plan) split(field sdk.Field, separator string) {
	literal := []byte(separator)
	cut := func(text []byte) (piece, rest []byte) {
		piece, rest, _ = bytes.Cut(text, literal)
		return piece, rest
	}
	switch separator {
	case "":
		cut = cutCharacter
	case " ":
		cut = cutWord
	}
	p.edit(field, func(e sdk.Event, v sdk.Value) {
		if v.Kind != sdk.String {
			return
		}
		array := p.begin(sdk.Array)
		end := len(p.scratch)
		for rest := v.Data; len(rest) > 0; {
			var piece []byte
			piece, rest = cut(rest)
			p.scratch.Value(sdk.Text(piece))
			if len(piece) > 0 {
				end = len(p.scratch)
			}
		}
		p.scratch = p.scratch[:end]
		e.Set(field, p.scratch.End(array))
	})
}

func cutCharacter(text []byte) (character, rest []byte) {
	_, size := utf8.DecodeRune(text)
	return text[:size], text[size:]
}

func cutWord(text []byte) (word, rest []byte) {
	text = strip(text)
	end := 0
	for end < len(text) && !isSpace(text[end]) {
		end++
	}
	return text[:end], text[end:]
}

func (p *plan) join(field sdk.Field, separator string) {
	p.edit(field, func(e sdk.Event, v sdk.Value) {
		if v.Kind == sdk.Array {
			p.scratch = appendJoined(p.scratch[:0], v, separator)
			e.Set(field, sdk.Text(p.scratch))
		}
	})
}

func appendJoined(dst []byte, array sdk.Value, separator string) []byte {
	before := ""
	for item := range array.Items() {
		dst, before = append(dst, before...), separator
		if item.Kind == sdk.Array {
			dst = appendJoined(dst, item, separator)
		} else if item.Exists() {
			dst = appendText(dst, item)
		}
	}
	return dst
}
