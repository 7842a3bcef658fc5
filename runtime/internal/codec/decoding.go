package codec

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// highestLimitMiB keeps a line within what a record can address and a guest can be sent.
const highestLimitMiB = 128

// Decoding is an input's codecs, checked. It is safe for concurrent use, and
// makes a Decoder for each of the input's streams.
type Decoding struct {
	// Problems is told of text that is cut or skipped. It may be set before the first Decoder is made.
	Problems problem.Reporter

	// format is that of framed lines, and final that of events.
	format, final record.Format
	limit         int
	stripCR       bool
	// delimiter is as configured. If it has a NUL, no NUL is skipped.
	delimiter     string
	delimitsByNUL bool
	// unmarked is the charset of a stream that starts with the mark of none of marked.
	unmarked *charset
	marked   []*charset

	container                             containerFormat
	keepsAttrs, splitsJSON, isJSONPerLine bool
	multiline                             *multilineOptions
	csv                                   *csvOptions
	cef                                   *cefReader
	// target is where a JSON object goes in its event, or empty for the top.
	target event.Path
	// takesWhole says that a message which its protocol frames is one event, whatever line ends it holds.
	takesWhole bool

	notices   zerolog.Logger
	truncated *atomic.Int64
}

// chainOrder ranks the codecs. Each in a chain must rank above the one before.
var chainOrder = map[string]int{"line": 1, "plain": 1, "cef": 4, "cri": 2, "docker": 2, "container": 2, "multiline": 3, "json": 4, "json_lines": 4, "csv": 4}

// NewDecoding checks a chain of input codecs; an empty one means line. Lines
// that are cut are counted in truncated unless that is nil.
func NewDecoding(chain []Spec, log zerolog.Logger, truncated *atomic.Int64) (*Decoding, error) {
	if len(chain) == 0 {
		chain = []Spec{{Name: "line"}}
	}
	if truncated == nil {
		truncated = new(atomic.Int64)
	}
	d := &Decoding{truncated: truncated, notices: log.Sample(&zerolog.BurstSampler{Burst: 1, Period: 10 * time.Second})}
	for i, spec := range chain {
		if chainOrder[spec.Name] == 0 {
			return nil, unknownCodec(spec.Name, InputSchemas())
		}
		if i > 0 && chainOrder[spec.Name] <= chainOrder[chain[i-1].Name] {
			return nil, fmt.Errorf("codec %q cannot follow %q: the order is line, cri or docker, multiline, and then one of json, json_lines, csv and cef", spec.Name, chain[i-1].Name)
		}
		err := d.add(spec)
		if err == nil && i == 0 {
			err = d.frameBy(spec)
		} else if err == nil {
			err = refuseFraming(spec)
		}
		if err != nil {
			return nil, fmt.Errorf("codec %q: %w", spec.Name, err)
		}
	}
	d.takesWhole = len(chain) == 1 && chain[0].Name == "plain"
	if !d.isChain() {
		d.format = d.final
	}
	return d, nil
}

func (d *Decoding) add(spec Spec) (err error) {
	switch spec.Name {
	case "cri", "docker", "container":
		d.container = containerFormat(spec.Name)
		d.keepsAttrs = spec.Options.Get("keep_attrs").Text() == "true"
	case "multiline":
		d.multiline, err = newMultilineOptions(spec)
	case "csv":
		d.csv, err = newCSVOptions(spec.Options)
	case "json":
		d.splitsJSON, d.final = true, record.JSON
		d.isJSONPerLine = spec.Options.Get("per_line").Text() == "true"
	case "json_lines":
		d.final = record.JSON
	case "cef":
		d.cef, err = newCEFReader(spec.Options)
	}
	if target := spec.Options.Get("target"); target.Exists() && d.final == record.JSON {
		d.target, err = event.ParsePath(target.Text())
	}
	return err
}

func (d *Decoding) isChain() bool { return d.splitsJSON || d.RewritesRecords() }

// RewritesRecords reports whether a record may be other than the text that it came from.
func (d *Decoding) RewritesRecords() bool {
	return d.container != "" || d.multiline != nil || d.csv != nil || d.cef != nil || len(d.target) > 0
}

// TakesWholeMessages reports whether DecodeAll makes one event of all that it is given.
func (d *Decoding) TakesWholeMessages() bool { return d.takesWhole }

// NewEvent returns the event for one message, which it aliases, by a codec that needs no other lines.
func (d *Decoding) NewEvent(arena *event.Arena, text string, now time.Time) *event.Event {
	switch {
	case d.cef != nil:
		return d.cef.read(arena, text, now)
	case d.final == record.JSON:
		return arena.NewJSON(text, arena.Time(now))
	}
	return arena.NewText(text, arena.Time(now))
}

func (d *Decoding) isOnlyJSON() bool {
	return d.splitsJSON && !d.isJSONPerLine && d.container == "" && d.multiline == nil && d.stripCR
}

func refuseFraming(spec Spec) error {
	limit, _ := sizeOption(spec.Options, "max_event_bytes")
	if textOption(spec.Options, "charset", defaultCharset) != defaultCharset ||
		textOption(spec.Options, "delimiter", defaultDelimiter) != defaultDelimiter || limit != defaultLimitMiB<<20 {
		return errors.New("charset, delimiter and max_event_bytes belong on the first codec")
	}
	return nil
}

func sizeOption(options event.Value, name string) (int, error) {
	size, err := strconv.Atoi(textOption(options, name, strconv.Itoa(defaultLimitMiB<<20)))
	if err != nil || size < 1 || size > highestLimitMiB<<20 {
		return 0, fmt.Errorf("%s must be from 1 byte to %dMiB", name, highestLimitMiB)
	}
	return size, nil
}

func (d *Decoding) frameBy(spec Spec) (err error) {
	if d.limit, err = sizeOption(spec.Options, "max_event_bytes"); err != nil {
		return err
	}
	delimiter := textOption(spec.Options, "delimiter", defaultDelimiter)
	d.delimiter = delimiter
	d.delimitsByNUL = strings.Contains(delimiter, "\x00")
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

// NeedsHeader reports whether the first row of each stream names the columns, and so makes no event.
func (d *Decoding) NeedsHeader() bool { return d.csv != nil && d.csv.hasHeader }

// Delimiter returns the bytes that end a line. The caller must not change them.
func (d *Decoding) Delimiter() []byte { return d.unmarked.delimiter }

// Preview returns a stream's first bytes as UTF-8, and the text that ends its lines.
func (d *Decoding) Preview(head []byte) (text, delimiter string) {
	decoder := Decoder{decoding: d}
	decoder.chooseCharset(head, true)
	return string(decoder.toText(head)), d.delimiter
}

// MayEndEvent reports false only if data, coming next in some stream, would give no event.
func (d *Decoding) MayEndEvent(data []byte) bool {
	if bytes.IndexByte(data, 0) >= 0 || d.splitsJSON && bytes.ContainsAny(data, "{}],") {
		return true
	}
	endsIn := func(c *charset) bool { return bytes.IndexByte(data, c.delimiter[len(c.delimiter)-1]) >= 0 }
	return endsIn(d.unmarked) || slices.ContainsFunc(d.marked, endsIn)
}

// trim returns a line less the CR of a CRLF, and whether it makes an event.
func (d *Decoding) trim(line []byte) ([]byte, bool) {
	if last := len(line) - 1; last >= 0 && line[last] == '\r' && d.stripCR {
		line = line[:last]
	}
	return line, d.format == record.Text || !isBlank(line)
}
