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
	inKey, inBare := outside(o.ValueSplit+o.FieldSplit), outside(o.FieldSplit)
	if o.FieldSplitPattern != nil || o.ValueSplitPattern != nil {
		inKey = until(valueSplit + "|" + fieldSplit)
	}
	if o.FieldSplitPattern != nil {
		inBare = until(fieldSplit)
	}
	key, pairEnd := inKey.run(valueSplit), "(?:"+fieldSplit+"|$)"
	enclosures := []string{`""`, "''"}
	if o.Brackets {
		enclosures = append(enclosures, "()", "[]", "<>")
	}
	for i, ends := range enclosures {
		opening, closing := `\`+ends[:1], `\`+ends[1:]
		enclosures[i] = opening + outside(closing).run(closing+pairEnd) + "?" + closing
	}
	// The second branch passes over a word that is no key, or each of its letters would be tried as the start of one.
	pattern, err := sdk.NewPattern("(?<kv_key>" + key + ")" + valueSplit +
		"(?:(?<kv_enclosed>" + strings.Join(enclosures, "|") + ")|(?<kv_bare>" + inBare.run(pairEnd) + "))?" + pairEnd + "|" + key)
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

// alphabet has expressions for what a key or value may hold.
type alphabet struct {
	// ordinary is one character other than a backslash, and backslash is one that escapes nothing.
	ordinary, backslash string
	// mayEscape looks at the place where an escape starts.
	mayEscape string
}

// outside is the characters that are not in a class.
func outside(class string) alphabet {
	return alphabet{ordinary: "[[^" + class + `]&&[^\\]]`, backslash: "[[^" + class + `]&&[\\]]`}
}

// until is the characters at which a pattern does not match.
func until(pattern string) alphabet {
	guard := "(?!" + pattern + ")"
	return alphabet{"(?:" + guard + `[^\\\n])`, "(?:" + guard + `\\)`, guard}
}

// run is a group for one or more characters, before end. In Logstash any backslash may escape or stand alone, and
// trying each both ways takes exponential time. Only two other readings can matter, so only they are tried: the
// last backslash stands alone, or the second of two escapes what is not the end.
func (a alphabet) run(end string) string {
	escape := "(?>" + a.mayEscape + `\\(?:\\(?!` + end + `)[^\\\n]|.)|` + a.backslash + ")"
	rest := a.ordinary + "*+"
	return "(?:(?:" + a.ordinary + "|" + escape + ")" + rest + `(?:(?=\\)` + escape + rest + ")*" + a.backslash + "?|" + a.backslash + ")"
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
