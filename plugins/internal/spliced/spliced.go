// Package spliced puts fields into queries and bodies without letting them change their structure.
package spliced

import (
	"bytes"
	"strings"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// Text is sprintf whose fields the guest fills in, so that it can escape them.
type Text struct {
	pieces []piece
	end    string
}

// piece is a placeholder and the text before it.
type piece struct {
	before string
	column sdk.Column
	escape Escape
}

// Escape appends a field's text so that it stays text.
type Escape func(dst, text []byte) []byte

// Read asks for the placeholders of a template with every event. One for a missing field stays as written.
// escapeAfter is called for each in order, with the text since the one before.
func Read(s *sdk.Setup, template string, escapeAfter func(before string) Escape) (t Text, err error) {
	for {
		before, placeholder, after := Cut(template)
		if placeholder == "" {
			t.end = before
			return t, nil
		}
		compiled, err := sdk.NewTemplate(placeholder, sdk.ForText)
		if err != nil {
			return t, err
		}
		t.pieces = append(t.pieces, piece{before, s.Read(compiled), escapeAfter(before)})
		template = after
	}
}

// Cut cuts a template around its first placeholder. Without one, all of it is before.
func Cut(template string) (before, placeholder, after string) {
	start := strings.Index(template, "%{")
	if start < 0 {
		return template, "", ""
	}
	closer := "}"
	if strings.HasPrefix(template[start:], "%{{") {
		closer = "}}"
	}
	size := strings.Index(template[start:], closer)
	if size < 0 {
		return template, "", ""
	}
	end := start + size + len(closer)
	return template[:start], template[start:end], template[end:]
}

// Append appends the text for an event.
func (t *Text) Append(dst []byte, e sdk.Event) []byte {
	for _, p := range t.pieces {
		dst = p.escape(append(dst, p.before...), e.Get(p.column).Data)
	}
	return append(dst, t.end...)
}

// Always escapes every field in the same way.
func Always(escape Escape) func(string) Escape { return func(string) Escape { return escape } }

// AsIs escapes nothing.
func AsIs(dst, text []byte) []byte { return append(dst, text...) }

// ForURL percent-encodes text.
func ForURL(dst, text []byte) []byte {
	const digits = "0123456789ABCDEF"
	for _, c := range text {
		if 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '-' || c == '_' || c == '.' {
			dst = append(dst, c)
		} else {
			dst = append(dst, '%', digits[c>>4], digits[c&15])
		}
	}
	return dst
}

// InJSON is for one template of JSON. Within a string a field is escaped. Elsewhere
// it becomes a string, unless it is a boolean or numbers with commas between them.
func InJSON() func(before string) Escape {
	isInString := false
	return func(before string) Escape {
		for i := 0; i < len(before); i++ {
			switch before[i] {
			case '\\':
				i++
			case '"':
				isInString = !isInString
			}
		}
		if isInString {
			return withinString
		}
		return asValue
	}
}

func withinString(dst, text []byte) []byte {
	start := len(dst)
	dst = sdk.Text(text).AppendJSON(dst)
	return append(dst[:start], dst[start+1:len(dst)-1]...)
}

func asValue(dst, text []byte) []byte {
	if string(text) == "true" || string(text) == "false" || len(text) > 0 && len(bytes.Trim(text, "0123456789.,+-eE")) == 0 {
		return append(dst, text...)
	}
	return sdk.Text(text).AppendJSON(dst)
}
