package security

import (
	"bytes"
	"encoding/json"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// isCommon reports whether a secret is short or a plain word, and so may well occur
// by chance. It is blanked only as a whole word, since it may be part of many.
func isCommon(secret []byte) bool {
	const minDistinctive, maxWord = 8, 16
	return len(secret) < minDistinctive || len(secret) <= maxWord && len(bytes.Trim(secret, "abcdefghijklmnopqrstuvwxyz")) == 0
}

// Redactor blanks secrets out of what a peer sent, also where it escaped them
// for JSON, HTML or a URL. It is immutable, and its zero value blanks nothing.
type Redactor struct{ spellings [][]byte }

// With returns a redactor that knows some more secrets.
func (r Redactor) With(secrets ...string) Redactor {
	all := slices.Clone(r.spellings)
	for _, secret := range secrets {
		secret = strings.TrimSpace(secret)
		if secret == "" {
			continue
		}
		marshaled, _ := json.Marshal(secret) // a string always can be
		inJSON := string(marshaled[1 : len(marshaled)-1])
		quoted := strconv.Quote(secret)
		quoted = quoted[1 : len(quoted)-1]
		for _, spelling := range []string{
			secret, inJSON, quoted, strings.ReplaceAll(quoted, "/", `\/`),
			html.EscapeString(secret), url.QueryEscape(secret), url.PathEscape(secret),
		} {
			all = append(all, []byte(spelling))
		}
	}
	// The longest goes first, since it may hold another.
	slices.SortFunc(all, func(a, b []byte) int {
		if len(a) != len(b) {
			return len(b) - len(a)
		}
		return bytes.Compare(a, b)
	})
	return Redactor{slices.CompactFunc(all, bytes.Equal)}
}

// AtLeast returns a redactor that leaves secrets of fewer bytes alone.
func (r Redactor) AtLeast(size int) Redactor {
	if i := slices.IndexFunc(r.spellings, func(s []byte) bool { return len(s) < size }); i >= 0 {
		return Redactor{r.spellings[:i]}
	}
	return r
}

// Longest returns how much of the end of a text that was cut may be the start of a secret.
func (r Redactor) Longest() int {
	if len(r.spellings) == 0 {
		return 0
	}
	return len(r.spellings[0])
}

// Text is Bytes for a string.
func (r Redactor) Text(text string) string { return string(r.Bytes([]byte(text))) }

// Bytes returns text with *** for each secret. It may return text itself.
func (r Redactor) Bytes(text []byte) []byte {
	for _, secret := range r.spellings {
		text = blank(text, secret)
	}
	return text
}

// JSON is Bytes for JSON text, which may be cut short. It blanks common
// secrets only in string values, so that keys, numbers and literals survive.
func (r Redactor) JSON(text []byte) []byte {
	for _, secret := range r.spellings {
		if !isCommon(secret) {
			text = blank(text, secret)
		} else if bytes.Contains(text, secret) {
			text = blankValues(text, secret)
		}
	}
	return text
}

func blankValues(text, secret []byte) []byte {
	blanked := make([]byte, 0, len(text))
	for {
		start := bytes.IndexByte(text, '"') + 1
		if start == 0 {
			return append(blanked, text...)
		}
		end := start
		for ; end < len(text) && text[end] != '"'; end++ {
			if text[end] == '\\' {
				end++
			}
		}
		end = min(end, len(text))
		content := text[start:end]
		next := min(end+1, len(text))
		if isKey := bytes.HasPrefix(bytes.TrimLeft(text[next:], " \t\r\n"), []byte(":")); !isKey {
			content = blank(content, secret)
		}
		blanked = append(append(append(blanked, text[:start]...), content...), text[end:next]...)
		text = text[next:]
	}
}

func blank(text, secret []byte) []byte {
	var blanked []byte
	copied := 0
	for from := 0; ; {
		i := bytes.Index(text[from:], secret)
		if i < 0 {
			break
		}
		start, end := from+i, from+i+len(secret)
		if isCommon(secret) && (inWord(text, start-1) && !endsInEscape(text[:start]) || inWord(text, end)) {
			from = start + 1
			continue
		}
		blanked = append(append(blanked, text[copied:start]...), "***"...)
		copied = end
		from = end
	}
	if blanked == nil {
		return text
	}
	return append(blanked, text[copied:]...)
}

// endsInEscape reports whether text ends in the like of \n or %20, whose last character is not part of a word.
func endsInEscape(text []byte) bool {
	n := len(text)
	return n >= 2 && text[n-2] == '\\' || n >= 3 && text[n-3] == '%' || n >= 6 && string(text[n-6:n-4]) == `\u`
}

func inWord(text []byte, i int) bool {
	if i < 0 || i >= len(text) {
		return false
	}
	c := text[i]
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '_'
}
