package kv

import (
	"errors"
	"slices"
	"strings"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// scanner is the pattern whose matches are a text's pairs, as Logstash finds them.
type scanner struct {
	*sdk.Pattern
	// Where the spans of these groups start, among those of a match.
	key, enclosed, bare int
}

func newScanner(o *options) (*scanner, error) {
	fieldSplit, err := splitter("field_split", o.FieldSplit, o.FieldSplitPattern)
	if err != nil {
		return nil, err
	}
	valueSplit, err := splitter("value_split", o.ValueSplit, o.ValueSplitPattern)
	if err != nil {
		return nil, err
	}
	if o.Whitespace == "lenient" {
		valueSplit = " *" + valueSplit + " *"
	}
	key, keyless := runOutside(o.ValueSplit + o.FieldSplit)
	if o.FieldSplitPattern != nil || o.ValueSplitPattern != nil {
		key, keyless = runUntil(valueSplit + "|" + fieldSplit)
	}
	bare, _ := runOutside(o.FieldSplit)
	if o.FieldSplitPattern != nil {
		bare, _ = runUntil(fieldSplit)
	}
	enclosures := []string{`""`, "''"}
	if o.Brackets {
		enclosures = append(enclosures, "()", "[]", "<>")
	}
	for i, ends := range enclosures {
		inside, _ := runOutside(`\` + ends[1:])
		enclosures[i] = `\` + ends[:1] + "(?:" + inside + `)?\` + ends[1:]
	}
	// The second branch passes over a word that is no key, or each of its letters would be tried as the start of one.
	pattern, err := sdk.NewPattern("(?<kv_key>" + key + ")" + valueSplit +
		"(?:(?<kv_enclosed>" + strings.Join(enclosures, "|") + ")|(?<kv_bare>" + bare + "))?(?:" + fieldSplit + "|$)|" + keyless)
	if err != nil {
		return nil, errors.New("field_split and value_split do not go together: " + err.Error())
	}
	place := func(name string) int {
		return 2 * slices.IndexFunc(pattern.Groups, func(g sdk.Group) bool { return g.Name == name })
	}
	return &scanner{pattern, place("kv_key"), place("kv_enclosed"), place("kv_bare")}, nil
}

func splitter(option, characters string, pattern *string) (string, error) {
	expression := "[" + characters + "]"
	if pattern != nil {
		option, characters, expression = option+"_pattern", *pattern, "(?:"+*pattern+")"
	}
	if characters == "" {
		return "", errors.New(option + " must not be empty")
	}
	if _, err := sdk.TemporaryPattern([]byte(expression)); err != nil {
		return "", errors.New(option + ": " + err.Error())
	}
	return expression, nil
}

// runOutside matches characters that are escaped or not in a class. Unescaped stops at a backslash too.
func runOutside(class string) (run, unescaped string) {
	ordinary := "[[^" + class + `]&&[^\\]]`
	escape := `(?:\\.|(?=\\)[^` + class + "])"
	return "(?:" + ordinary + "|" + escape + ")" + ordinary + "*+(?:" + escape + ordinary + "*+)*", ordinary + "++"
}

// runUntil is runOutside for characters at which a pattern does not match.
func runUntil(pattern string) (run, unescaped string) {
	return "(?:(?!" + pattern + `)(?:\\.|.))+`, "(?:(?!" + pattern + `)[^\\\n])++`
}

// pair returns the key and value of a match, or nil if it is none.
func (s *scanner) pair(text []byte, spans []int32) (key, value []byte) {
	switch {
	case spans[s.key] < 0:
		return nil, nil
	case spans[s.bare] >= 0:
		value = text[spans[s.bare]:spans[s.bare+1]]
	case spans[s.enclosed] >= 0:
		value = text[spans[s.enclosed]+1 : spans[s.enclosed+1]-1]
	}
	return text[spans[s.key]:spans[s.key+1]], value
}
