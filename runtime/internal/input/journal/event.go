package journal

import (
	"bytes"
	"encoding/base64"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// fit cuts the longest values to one length, so that all together have at most limit bytes.
func (e *entry) fit(limit int) {
	if !e.isCut && len(e.data) <= limit {
		return
	}
	longest := sort.Search(limit, func(length int) bool {
		total := 0
		for _, f := range e.fields {
			total += min(len(f.value), length+1)
		}
		return total > limit
	})
	for i, f := range e.fields {
		switch {
		case bytes.HasPrefix(f.name, []byte("__")): // the cursor and the times
		case len(f.value) > longest:
			e.isCut = true
			e.fields[i].value = trimPartialRune(f.value[:longest])
		case f.isCut:
			e.fields[i].value = trimPartialRune(f.value)
		}
	}
}

// trimPartialRune keeps text that was cut inside a character from passing for binary.
func trimPartialRune(value []byte) []byte {
	for end := len(value) - 1; end > 0 && end > len(value)-utf8.UTFMax; end-- {
		if !utf8.FullRune(value[end:]) && utf8.Valid(value[:end]) {
			return value[:end]
		}
	}
	return value
}

// appendJSON appends the entry as an event. It sorts the fields.
func (e *entry) appendJSON(data []byte) []byte {
	slices.SortStableFunc(e.fields, func(a, b field) int { return bytes.Compare(a.name, b.name) })
	data = append(data, '{')
	if stamp := e.named("__REALTIME_TIMESTAMP"); len(stamp) > 0 {
		if micros, err := strconv.ParseInt(string(stamp[0].value), 10, 64); err == nil {
			data = append(data, `"@timestamp":"`...)
			data = time.UnixMicro(micros).UTC().AppendFormat(data, "2006-01-02T15:04:05.000000Z")
			data = append(data, `",`...)
		}
	}
	messages := e.named(messageField)
	if len(messages) > 0 {
		data = append(data, `"message":`...)
		data = append(appendText(data, messages[0].value), ',')
	}
	isMessageExact := len(messages) == 1 && utf8.Valid(messages[0].value)
	data = append(data, `"journald":{`...)
	for rest := e.fields; len(rest) > 0; {
		group := leadingGroup(rest)
		rest = rest[len(group):]
		if !isMessageExact || string(group[0].name) != messageField {
			data = append(appendMember(data, group), ',')
		}
	}
	data[len(data)-1] = '}' // in place of a comma: every entry has at least its cursor
	if e.isCut || e.isBroken {
		data = append(data, `,"tags":["`+event.TagTruncated+`"]`...)
	}
	return append(data, '}')
}

// named needs the fields to be sorted.
func (e *entry) named(name string) []field {
	for i, f := range e.fields {
		if string(f.name) == name {
			return leadingGroup(e.fields[i:])
		}
	}
	return nil
}

// leadingGroup returns the first field and the repeats that follow it.
func leadingGroup(fields []field) []field {
	n := 1
	for n < len(fields) && bytes.Equal(fields[n].name, fields[0].name) {
		n++
	}
	return fields[:n]
}

func appendMember(data []byte, group []field) []byte {
	data = append(appendText(data, group[0].name), ':')
	if len(group) == 1 {
		return appendValue(data, group[0].value)
	}
	data = append(data, '[')
	for _, f := range group {
		data = append(appendValue(data, f.value), ',')
	}
	data[len(data)-1] = ']'
	return data
}

func appendValue(data, value []byte) []byte {
	if utf8.Valid(value) {
		return event.AppendQuoted(data, string(value))
	}
	data = append(data, `{"base64":"`...)
	data = base64.StdEncoding.AppendEncode(data, value)
	return append(data, `"}`...)
}

func appendText(data, text []byte) []byte {
	return event.AppendQuoted(data, strings.ToValidUTF8(string(text), "\uFFFD"))
}
