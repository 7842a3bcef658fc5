package queue

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event/decorate"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// entryVersion is the first byte of every entry. docs/storage.md gives the format.
const entryVersion = 1

var (
	errNewerEntry     = errors.New("the persisted queue holds events written by a newer version of wasmpipe")
	errMalformedEntry = errors.New("an entry of the persisted queue is malformed")
)

// storedSource is the part of a record.Source that events need.
type storedSource struct {
	Origin      event.Origin  `json:"origin"`
	Decorations decorate.Spec `json:"decorations,omitzero"`
	Conditions  string        `json:"conditions,omitempty"`
}

func encodeSource(source *record.Source) []byte {
	stored := storedSource{Origin: source.Origin, Conditions: source.Conditions}
	if source.Decorations != nil {
		stored.Decorations = source.Decorations.Spec
	}
	text, _ := json.Marshal(stored) // strings and numbers always encode
	return text
}

// sourceCache keeps the last source's encoding, since an input pushes many chunks with the same one.
type sourceCache struct{ last atomic.Pointer[encodedSource] }

type encodedSource struct {
	source *record.Source
	text   []byte
}

func (c *sourceCache) encode(source *record.Source) []byte {
	last := c.last.Load()
	if last == nil || last.source != source {
		last = &encodedSource{source, encodeSource(source)}
		c.last.Store(last)
	}
	return last.text
}

// appendEntry encodes records, which lie in data, as one record of the log.
func appendEntry(dst, source []byte, received time.Time, data []byte, records []record.Record) []byte {
	dst = append(dst, entryVersion)
	dst = binary.AppendVarint(dst, received.UnixNano())
	dst = binary.AppendUvarint(dst, uint64(len(source)))
	dst = append(dst, source...)
	dst = binary.AppendUvarint(dst, uint64(len(records)))
	previous := record.Record{End: records[0].Start}
	for _, r := range records {
		dst = append(dst, byte(r.Format))
		dst = binary.AppendUvarint(dst, uint64(r.Start-previous.End))
		dst = binary.AppendUvarint(dst, uint64(r.End-r.Start))
		dst = binary.AppendVarint(dst, r.Offset-previous.Offset)
		previous = r
	}
	return append(dst, data[records[0].Start:previous.End]...)
}

// entryReader decodes entries. Neighbouring entries mostly share a source, so it keeps the last one decoded.
type entryReader struct {
	sourceText string
	source     *record.Source
	rest       []byte
	malformed  bool
}

// advance moves past a field of n bytes. As in encoding/binary, n <= 0 means that the field was malformed.
func (r *entryReader) advance(n int) {
	if n <= 0 {
		r.malformed = true
	}
	if !r.malformed {
		r.rest = r.rest[n:]
	}
}

func (r *entryReader) signed() int64 {
	value, n := binary.Varint(r.rest)
	r.advance(n)
	return value
}

// size reads a number that cannot be above the bytes that are left.
func (r *entryReader) size() int {
	value, n := binary.Uvarint(r.rest)
	r.advance(n)
	if value > uint64(len(r.rest)) {
		r.malformed = true
		return 0
	}
	return int(value)
}

func (r *entryReader) format() record.Format {
	if len(r.rest) == 0 || record.Format(r.rest[0]) > record.Stored {
		r.malformed = true
		return 0
	}
	format := record.Format(r.rest[0])
	r.advance(1)
	return format
}

// read fills c, whose Data then aliases entry.
func (r *entryReader) read(entry []byte, c *record.Chunk) error {
	if len(entry) == 0 || entry[0] == 0 {
		return errMalformedEntry
	}
	if entry[0] > entryVersion {
		return errNewerEntry
	}
	r.rest = entry[1:]
	r.malformed = false
	c.Received = time.Unix(0, r.signed())
	if err := r.readSource(); err != nil {
		return fmt.Errorf("%w: %w", errMalformedEntry, err)
	}
	c.Source = r.source
	c.Records = c.Records[:0]
	var end int
	var offset int64
	for count := r.size(); count > 0 && !r.malformed; count-- {
		format := r.format()
		start := end + r.size()
		end = start + r.size()
		offset += r.signed()
		c.Records = append(c.Records, record.Record{Start: uint32(start), End: uint32(end), Offset: offset, Format: format})
	}
	c.Data = r.rest
	if r.malformed || end != len(c.Data) {
		return errMalformedEntry
	}
	return nil
}

func (r *entryReader) readSource() error {
	size := r.size()
	text := r.rest[:size]
	r.rest = r.rest[size:]
	if r.source != nil && string(text) == r.sourceText {
		return nil
	}
	var stored storedSource
	if err := json.Unmarshal(text, &stored); err != nil {
		return err
	}
	decorations, err := decorate.Compile(stored.Decorations)
	if err != nil {
		return err
	}
	r.sourceText = string(text)
	r.source = &record.Source{Origin: stored.Origin, Decorations: decorations, Conditions: stored.Conditions, Replayable: true}
	return nil
}
