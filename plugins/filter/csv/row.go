package csv

import (
	"bytes"
)

// row splits the first row of a text as strictly as Ruby does.
type row struct {
	separator, quote []byte
	// cells has nil for an empty cell without quotes.
	cells     [][]byte
	unescaped []byte
}

func (r *row) parse(text []byte) (ok bool) {
	r.cells, r.unescaped = r.cells[:0], r.unescaped[:0]
	if text[0] == '\n' || text[0] == '\r' {
		return true
	}
	for {
		var cell []byte
		if len(text) > 0 && text[0] == r.quote[0] && bytes.HasPrefix(text, r.quote) {
			if cell, text, ok = r.cutQuoted(text[len(r.quote):]); !ok {
				return false
			}
		} else if size := r.bareSize(text); size > 0 {
			cell, text = text[:size], text[size:]
		}
		r.cells = append(r.cells, cell)
		switch {
		case len(text) == 0:
			return true
		case text[0] == r.separator[0] && (len(r.separator) == 1 || bytes.HasPrefix(text, r.separator)):
			text = text[len(r.separator):]
		default:
			return text[0] == '\n' || text[0] == '\r'
		}
	}
}

// bareSize returns the size of the text before a separator, quote or line break.
func (r *row) bareSize(text []byte) int {
	separator, quote := r.separator[0], r.quote[0]
	for i, c := range text {
		if c != separator && c != quote && c > '\r' {
			continue
		}
		if c == '\n' || c == '\r' || c == separator && len(r.separator) == 1 || bytes.HasPrefix(text[i:], r.separator) || bytes.HasPrefix(text[i:], r.quote) {
			return i
		}
	}
	return len(text)
}

func (r *row) cutQuoted(text []byte) (cell, rest []byte, ok bool) {
	for start := len(r.unescaped); ; {
		if cell, text, ok = bytes.Cut(text, r.quote); !ok {
			return nil, nil, false
		}
		isDoubled := bytes.HasPrefix(text, r.quote)
		if !isDoubled && len(r.unescaped) == start {
			return cell, text, true
		}
		r.unescaped = append(r.unescaped, cell...)
		if !isDoubled {
			return r.unescaped[start:], text, true
		}
		r.unescaped, text = append(r.unescaped, r.quote...), text[len(r.quote):]
	}
}
