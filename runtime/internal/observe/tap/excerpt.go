package tap

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// These are in characters, of which an escape is one.
const (
	// A value up to shortValue is shown whole.
	shortValue = 80
	// Of a longer one, so much is shown on each side of what changed, and at each end of that.
	contextLength, changeEndLength = 20, 30
)

// Part is a piece of a value's JSON, or stands for so many Omitted characters.
type Part struct {
	Text      string `json:"text,omitempty"`
	IsChanged bool   `json:"changed,omitempty"`
	Omitted   int    `json:"omitted,omitempty"`
}

// Excerpts returns the two values, of which long ones are cut down to where they first and last differ.
func (c Change) Excerpts() (before, after []Part) {
	was, is := characters(string(c.Before)), characters(string(c.After))
	most := min(len(was), len(is))
	head, tail := 0, 0
	for head < most && was[head] == is[head] {
		head++
	}
	for head+tail < most && was[len(was)-1-tail] == is[len(is)-1-tail] {
		tail++
	}
	return excerpt(was, head, tail), excerpt(is, head, tail)
}

// excerpt takes how many characters at the head and tail of a value are unchanged.
func excerpt(value []string, head, tail int) []Part {
	around, ends := contextLength, changeEndLength
	if len(value) <= shortValue {
		around, ends = shortValue, shortValue
	}
	return slices.Concat(
		keepEnds(value[:head], 0, around, false),
		keepEnds(value[head:len(value)-tail], ends, ends, true),
		keepEnds(value[len(value)-tail:], around, 0, false),
	)
}

// keepEnds omits all but the first and last characters, unless that would save little.
func keepEnds(text []string, first, last int, isChanged bool) []Part {
	const leastOmitted = 10
	part := func(text []string) Part { return Part{Text: strings.Join(text, ""), IsChanged: isChanged} }
	parts := []Part{part(text)}
	if omitted := len(text) - first - last; omitted >= leastOmitted {
		parts = []Part{part(text[:first]), {Omitted: omitted}, part(text[len(text)-last:])}
	}
	return slices.DeleteFunc(parts, func(p Part) bool { return p.Text == "" && p.Omitted == 0 })
}

// characters splits JSON where it can be cut.
func characters(text string) (all []string) {
	for text != "" {
		_, size := utf8.DecodeRuneInString(text)
		if strings.HasPrefix(text, `\u`) {
			size = len(`\u0000`)
		} else if text[0] == '\\' {
			size = len(`\n`)
		}
		size = min(size, len(text))
		all = append(all, text[:size])
		text = text[size:]
	}
	return all
}
