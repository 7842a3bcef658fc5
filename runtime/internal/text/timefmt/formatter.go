package timefmt

import (
	"fmt"
	"strconv"
	"time"
)

// Dialect is a pattern language.
type Dialect uint8

const (
	// Joda is the language of Joda-Time's DateTimeFormat, used by %{+FMT}.
	Joda Dialect = iota
	// JavaTime is the language of java.time's DateTimeFormatter, used by %{{FMT}}.
	JavaTime
)

// Formatter writes times in UTC and in English. It is immutable and safe for
// concurrent use.
type Formatter struct{ pieces []piece }

// piece writes one part of a layout: a quantity, as a name if it has names, or
// else fixed text.
type piece struct {
	quantity quantity
	digits   int // at least
	modulus  int64
	divisor  int64
	names    []string // indexed by the quantity
	text     string
	padTo    int
}

// NewFormatter compiles layout. In the Joda dialect, the layout %s stands for
// seconds since the epoch.
func NewFormatter(layout string, dialect Dialect) (*Formatter, error) {
	pieces, err := compileLayout(layout, dialect)
	if err != nil {
		return nil, fmt.Errorf("time format %.80q: %w", layout, err)
	}
	return &Formatter{pieces}, nil
}

// Append appends t to dst.
func (f *Formatter) Append(dst []byte, t time.Time) []byte {
	m := moment{time: t.UTC()}
	m.year, m.month, m.day = m.time.Date()
	for i := range f.pieces {
		p, start := &f.pieces[i], len(dst)
		if p.quantity != noQuantity {
			dst = p.appendValue(dst, m.measure(p.quantity))
		}
		dst = append(dst, p.text...)
		for len(dst)-start < p.padTo {
			dst = append(dst, 0)
			copy(dst[start+1:], dst[start:])
			dst[start] = ' '
		}
	}
	return dst
}

func (p *piece) appendValue(dst []byte, value int64) []byte {
	if p.names != nil {
		return append(dst, p.names[value]...)
	}
	if p.divisor != 0 {
		value /= p.divisor
	}
	if p.modulus != 0 {
		value = max(value, -value) % p.modulus
	}
	if value < 0 {
		dst, value = append(dst, '-'), -value
	}
	if p.digits == 2 && value < 100 {
		return append(dst, '0'+byte(value)/10, '0'+byte(value)%10)
	}
	zeros := p.digits - 1
	for rest := value; rest >= 10; rest /= 10 {
		zeros--
	}
	for range zeros {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, value, 10)
}
