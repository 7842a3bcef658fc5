package codec

import (
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/record"
)

// highestLimitMiB keeps a line within what a record can address and a guest can be sent.
const highestLimitMiB = 128

// Decoding is an input's codecs, checked. It is safe for concurrent use, and
// makes a Decoder for each of the input's streams.
type Decoding struct {
	format  record.Format
	limit   int
	stripCR bool
	// unmarked is the charset of a stream that starts with the mark of none of marked.
	unmarked *charset
	marked   []*charset

	truncationLog zerolog.Logger
	truncated     *atomic.Int64
}

// NewDecoding checks a chain of input codecs; an empty one means line. Lines
// that are cut are logged, and counted in truncated unless that is nil.
func NewDecoding(chain []Spec, log zerolog.Logger, truncated *atomic.Int64) (*Decoding, error) {
	spec := Spec{Name: "line"}
	if len(chain) > 0 {
		spec = chain[0]
	}
	if truncated == nil {
		truncated = new(atomic.Int64)
	}
	d := &Decoding{truncated: truncated, truncationLog: log.Sample(&zerolog.BurstSampler{Burst: 1, Period: 10 * time.Second})}
	switch spec.Name {
	case "line":
		d.format = record.Text
	case "json_lines":
		d.format = record.JSON
	default:
		return nil, unknownCodec(spec.Name, InputSchemas())
	}
	if len(chain) > 1 {
		return nil, fmt.Errorf("codec %q cannot follow %q: keep one of them", chain[1].Name, spec.Name)
	}
	if err := d.configure(spec); err != nil {
		return nil, fmt.Errorf("codec %q: %w", spec.Name, err)
	}
	return d, nil
}

func (d *Decoding) configure(spec Spec) (err error) {
	d.limit, err = strconv.Atoi(textOption(spec.Options, "max_event_bytes", strconv.Itoa(defaultLimitMiB<<20)))
	if err != nil || d.limit < 1 || d.limit > highestLimitMiB<<20 {
		return fmt.Errorf("max_event_bytes must be from 1 byte to %dMiB", highestLimitMiB)
	}
	delimiter := textOption(spec.Options, "delimiter", defaultDelimiter)
	d.stripCR = delimiter == "\n"
	if d.unmarked, err = newCharset(textOption(spec.Options, "charset", defaultCharset), delimiter); err != nil {
		return err
	}
	for _, label := range [...]string{"utf-8", "utf-16le", "utf-16be"} {
		marked, err := newCharset(label, delimiter)
		if err != nil {
			return err
		}
		d.marked = append(d.marked, marked)
	}
	return nil
}

// Delimiter returns the bytes that end a line. The caller must not change them.
func (d *Decoding) Delimiter() []byte { return d.unmarked.delimiter }

// trim returns a line less the CR of a CRLF, and whether it makes an event.
func (d *Decoding) trim(line []byte) ([]byte, bool) {
	if last := len(line) - 1; last >= 0 && line[last] == '\r' && d.stripCR {
		line = line[:last]
	}
	if d.format == record.Text {
		return line, true
	}
	for _, c := range line {
		if c != ' ' && c != '\t' && c != '\r' && c != '\n' {
			return line, true
		}
	}
	return line, false
}
