package codec

import "bytes"

// maxCells bounds a row, whose event is far larger than a run of separators.
const maxCells = 1 << 16

// csvRow splits a row into cells, a line at a time.
type csvRow struct {
	text     []byte
	ends     []int
	inQuotes bool
}

func (r *csvRow) reset() { r.text, r.ends, r.inQuotes = emptied(r.text), r.ends[:0], false }

func (r *csvRow) cell(i int) []byte {
	if i == 0 {
		return r.text[:r.ends[0]]
	}
	return r.text[r.ends[i-1]:r.ends[i]]
}

func (r *csvRow) filled() (n int) {
	for i := range r.ends {
		if !isBlank(r.cell(i)) {
			n++
		}
	}
	return n
}

// add reads a line, after which inQuotes says whether the row goes on. As in
// spreadsheets, a quote is special only at the start of a cell, here also after spaces.
// It stops past maxCells.
func (r *csvRow) add(line, separator, quote []byte) {
	if r.inQuotes {
		r.text = append(r.text, '\n')
	}
	for more := true; more && len(r.ends) <= maxCells; {
		if !r.inQuotes && len(quote) > 0 {
			start := line
			if !bytes.HasPrefix(separator, []byte(" ")) {
				start = bytes.TrimLeft(line, " ")
			}
			start, r.inQuotes = bytes.CutPrefix(start, quote)
			if r.inQuotes {
				line = start
			}
		}
		for r.inQuotes {
			part, rest, isClosed := bytes.Cut(line, quote)
			r.text = append(r.text, part...)
			if !isClosed {
				return
			}
			line, r.inQuotes = bytes.CutPrefix(rest, quote)
			if r.inQuotes {
				r.text = append(r.text, quote...)
			}
		}
		var part []byte
		part, line, more = bytes.Cut(line, separator)
		r.text = append(r.text, part...)
		r.ends = append(r.ends, len(r.text))
	}
}
