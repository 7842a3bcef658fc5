package dissect

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"
)

// role is what a field of a pattern does with its text. Each has the field's prefix for its value.
type role byte

const (
	plain    role = 0
	skip     role = '?'
	appended role = '+'
	indirect role = '&'
)

// piece is one %{...} of a pattern, with the delimiters around it.
type piece struct {
	role          role
	name          string
	order         int
	isPadded      bool
	before, after string
}

func parsePattern(pattern string) (pieces []piece, err error) {
	for before, rest, more := strings.Cut(pattern, "%{"); more; {
		inside, tail, isClosed := strings.Cut(rest, "}")
		if !isClosed {
			return nil, errors.New("%{" + rest + " lacks its closing }")
		}
		p, err := parsePiece(inside)
		if err != nil {
			return nil, errors.New("%{" + inside + "}: " + err.Error())
		}
		p.before = before
		before, rest, more = strings.Cut(tail, "%{")
		p.after = before
		pieces = append(pieces, p)
	}
	if len(pieces) == 0 {
		return nil, errors.New("the pattern has no %{field}")
	}
	return pieces, nil
}

func parsePiece(text string) (p piece, err error) {
	if text != "" && strings.IndexByte("?+&", text[0]) >= 0 {
		p.role, text = role(text[0]), text[1:]
	}
	text, p.isPadded = strings.CutSuffix(text, "->")
	if slash := strings.LastIndexByte(text, '/'); slash >= 0 {
		if order, err := strconv.ParseUint(text[slash+1:], 10, 16); err == nil {
			text, p.order = text[:slash], int(order)
		}
	}
	if name, ok := strings.CutSuffix(text, "->"); ok {
		text, p.isPadded = name, true
	}
	p.name = text
	switch {
	case p.role == plain && text == "":
		p.role = skip
	case p.role != appended && p.role != indirect:
	case text == "":
		return p, errors.New("a field with + or & needs a name")
	case text[0] == '+' || text[0] == '&':
		return p, errors.New("+ and & cannot be combined")
	}
	return p, nil
}

// expression restates pieces as a regular expression that never backtracks, with a group for each.
func expression(pieces []piece) string {
	text := `(?m)\A(?!\z)` + quote(pieces[0].before)
	for i, p := range pieces {
		first, size := utf8.DecodeRuneInString(p.after)
		others := "[^" + quote(string(first)) + "]*+"
		switch {
		case p.after == "" && i == len(pieces)-1:
			text += "(.*+)"
		case p.after == "":
			text += "()"
		case size == len(p.after):
			text += "(" + others + ")"
		default:
			text += "(" + others + "(?:" + quote(string(first)) + "(?!" + quote(p.after[size:]) + ")" + others + ")*+)"
		}
		if p.isPadded && p.after != "" {
			text += "(?:" + quote(p.after) + ")++"
		} else {
			text += quote(p.after)
		}
	}
	return text
}

func quote(text string) string {
	var quoted strings.Builder
	for _, r := range text {
		quoted.WriteString(`\x{` + strconv.FormatInt(int64(r), 16) + "}")
	}
	return quoted.String()
}
