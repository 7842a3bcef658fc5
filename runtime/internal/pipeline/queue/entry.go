package queue

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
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
}

func encodeSource(source *record.Source) []byte {
	stored := storedSource{Origin: source.Origin}
	if source.Decorations != nil {
		stored.Decorations = source.Decorations.Spec
	}
	text, _ := json.Marshal(stored) // strings and numbers always encode
	return text
}

// appendEntry encodes records, which lie in data, as one record of the log.
func appendEntry(dst, source []byte, received time.Time, data []byte, records []record.Record) []byte {
	dst = binary.AppendVarint(append(dst, entryVersion), received.UnixNano())
	dst = append(binary.AppendUvarint(dst, uint64(len(source))), source...)
	dst = binary.AppendUvarint(dst, uint64(len(records)))
	end, offset := records[0].Start, int64(0)
	for _, r := range records {
		dst = binary.AppendUvarint(append(dst, byte(r.Format)), uint64(r.Start-end))
		dst = binary.AppendVarint(binary.AppendUvarint(dst, uint64(r.End-r.Start)), r.Offset-offset)
		end, offset = r.End, r.Offset
	}
	return append(dst, data[records[0].Start:end]...)
}

// entryReader decodes entries. Neighbours mostly share a source, so it keeps the last.
type entryReader struct {
	sourceText string
	source     *record.Source
	rest       []byte
	malformed  bool
}

func (r *entryReader) skip(n int) {
	if r.malformed = r.malformed || n <= 0; !r.malformed {
		r.rest = r.rest[n:]
	}
}

func (r *entryReader) signed() int64 {
	value, n := binary.Varint(r.rest)
	r.skip(n)
	return value
}

// size reads a number that cannot be above the bytes that are left.
func (r *entryReader) size() int {
	value, n := binary.Uvarint(r.rest)
	if r.skip(n); value > uint64(len(r.rest)) {
		r.malformed = true
		return 0
	}
	return int(value)
}

// read fills c, whose Data then aliases entry.
func (r *entryReader) read(entry []byte, c *record.Chunk) error {
	if len(entry) == 0 || entry[0] == 0 {
		return errMalformedEntry
	}
	if entry[0] > entryVersion {
		return errNewerEntry
	}
	r.rest, r.malformed = entry[1:], false
	c.Received = time.Unix(0, r.signed())
	sourceSize := r.size()
	if err := r.readSource(r.rest[:sourceSize]); err != nil {
		return fmt.Errorf("%w: %w", errMalformedEntry, err)
	}
	r.rest, c.Source, c.Records = r.rest[sourceSize:], r.source, c.Records[:0]
	end, offset := 0, int64(0)
	for count := r.size(); count > 0 && !r.malformed; count-- {
		if r.malformed = len(r.rest) == 0 || record.Format(r.rest[0]) > record.Stored; r.malformed {
			break
		}
		format := record.Format(r.rest[0])
		r.skip(1)
		start := end + r.size()
		end = start + r.size()
		offset += r.signed()
		c.Records = append(c.Records, record.Record{Start: uint32(start), End: uint32(end), Offset: offset, Format: format})
	}
	if c.Data = r.rest; r.malformed || end != len(r.rest) {
		return errMalformedEntry
	}
	return nil
}

func (r *entryReader) readSource(text []byte) error {
	if r.source != nil && string(text) == r.sourceText {
		return nil
	}
	var stored storedSource
	if err := json.Unmarshal(text, &stored); err != nil {
		return err
	}
	decorations, err := decorate.Compile(stored.Decorations)
	if err == nil {
		r.sourceText, r.source = string(text), &record.Source{Origin: stored.Origin, Decorations: decorations, Replayable: true}
	}
	return err
}
