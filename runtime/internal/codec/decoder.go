package codec

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/transform"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/record"
)

// keptBytes bounds each buffer that a Decoder holds on to after an unusually long line.
const keptBytes = 1 << 20

// Decoder frames one stream. It belongs to one goroutine at a time, and is of
// no further use after an error.
type Decoder struct {
	decoding *Decoding
	source   *record.Source
	emit     func(*record.Chunk) error

	// charset is nil, and head has the stream's first bytes, until they show whether it has a mark.
	charset *charset
	head    []byte
	toUTF8  transform.Transformer

	consumed int64
	partial  partialLine
	// chunk has the lines that could not stay in the caller's buffer. Its Records serve both kinds.
	chunk record.Chunk
	view  record.Chunk
	text  []byte
}

// NewDecoder starts a stream. Emit gets its records in order, in chunks that
// are never empty and are valid only during the call; it may set their Done,
// Urgent and Patience.
func (d *Decoding) NewDecoder(source *record.Source, emit func(*record.Chunk) error) *Decoder {
	return &Decoder{decoding: d, source: source, emit: emit}
}

// Consumed returns the offset before which every byte has been emitted or
// skipped. During emit, it covers that chunk.
func (d *Decoder) Consumed() int64 { return d.consumed }

// Resume, before the first Decode, says that the bytes to come start at an offset
// that Consumed once returned. Head is the stream's first three bytes, or all it has.
func (d *Decoder) Resume(head []byte, offset int64) {
	if offset > 0 {
		d.chooseCharset(head, true)
		d.consumed = offset
	}
}

// Decode takes the stream's next bytes, split anywhere and under 4 GiB, and
// emits the lines that they complete. It keeps no reference to data.
func (d *Decoder) Decode(data []byte) error {
	if d.charset == nil {
		if len(d.head) > 0 {
			data = append(d.head, data...)
		}
		if !d.chooseCharset(data, false) {
			d.head = bytes.Clone(data)
			return nil
		}
		data = data[d.consumed:]
	}
	if d.partial.size > 0 {
		end := d.partial.end(d.charset, data)
		if end < 0 {
			d.hold(data)
			return nil
		}
		d.hold(data[:end])
		if err := d.emitPartial(len(d.charset.delimiter)); err != nil {
			return err
		}
		data = data[end:]
	}
	data, err := d.emitInPlace(data)
	if err != nil {
		return err
	}
	return d.emitCopies(data)
}

// Finish ends the stream, and emits a last line that has no delimiter.
func (d *Decoder) Finish() error {
	if d.charset == nil {
		d.chooseCharset(d.head, true)
		if err := d.Decode(d.head[d.consumed:]); err != nil {
			return err
		}
	}
	if d.partial.size == 0 {
		return nil
	}
	return d.emitPartial(0)
}

// chooseCharset consumes any byte order mark. It reports false if more bytes could still make one.
func (d *Decoder) chooseCharset(head []byte, final bool) bool {
	chosen := d.decoding.unmarked
	for _, marked := range d.decoding.marked {
		if bytes.HasPrefix(head, marked.mark) {
			chosen, d.consumed = marked, int64(len(marked.mark))
		} else if !final && bytes.HasPrefix(marked.mark, head) {
			return false
		}
	}
	d.charset, d.toUTF8 = chosen, chosen.encoding.NewDecoder()
	return true
}

// emitInPlace is the fast path: it emits the leading lines of data without
// copying them, if they need no change, and returns the rest.
func (d *Decoder) emitInPlace(data []byte) (rest []byte, err error) {
	if !d.charset.isUTF8 {
		return data, nil
	}
	decoding, delimiter, records, start := d.decoding, d.charset.delimiter, d.chunk.Records[:0], 0
	for {
		var size int
		if len(delimiter) == 1 {
			size = bytes.IndexByte(data[start:], delimiter[0])
		} else {
			size = bytes.Index(data[start:], delimiter)
		}
		if size < 0 || size > decoding.limit {
			break
		}
		if line, ok := decoding.trim(data[start : start+size]); ok {
			records = append(records, record.Record{
				Start: uint32(start), End: uint32(start + len(line)), Offset: d.consumed + int64(start), Format: decoding.format,
			})
		}
		start += size + len(delimiter)
	}
	d.chunk.Records = records[:0]
	if !utf8.Valid(data[:start]) {
		return data, nil
	}
	d.consumed += int64(start)
	return data[start:], d.send(data[:start], records)
}

// emitCopies emits the whole lines of data and holds the rest.
func (d *Decoder) emitCopies(data []byte) error {
	for {
		size := d.charset.index(data, 0)
		if size < 0 {
			d.hold(data)
			return d.sendCopies()
		}
		if err := d.copyLine(data[:min(size, d.needed())], int64(size), len(d.charset.delimiter)); err != nil {
			return err
		}
		data = data[size+len(d.charset.delimiter):]
	}
}

// needed is how much of a line it takes to cut it at a whole character.
func (d *Decoder) needed() int { return (d.decoding.limit + utf8.UTFMax) * d.charset.unit }

func (d *Decoder) hold(data []byte) { d.partial.add(data, d.needed(), len(d.charset.delimiter)-1) }

// emitPartial emits the held line, which ends in a delimiter of that size.
func (d *Decoder) emitPartial(delimiterSize int) error {
	size := d.partial.size - int64(delimiterSize)
	if err := d.copyLine(d.partial.start[:min(size, int64(len(d.partial.start)))], size, delimiterSize); err != nil {
		return err
	}
	d.partial.reset()
	return d.sendCopies()
}

// copyLine adds the next line, given its first bytes and its whole size, to the chunk.
func (d *Decoder) copyLine(start []byte, size int64, delimiterSize int) (err error) {
	offset, text := d.consumed, start
	if !d.charset.isUTF8 || !utf8.Valid(start) {
		if d.text, _, err = transform.Append(d.toUTF8, d.text[:0], start); err != nil {
			return fmt.Errorf("decoding the text at byte %d: %w", offset, err)
		}
		text = d.text
	}
	d.consumed += size + int64(delimiterSize)
	switch line, ok := d.decoding.trim(text); {
	case size > int64(len(start)), ok && len(line) > d.decoding.limit:
		d.copyTruncated(text, offset, size)
	case ok:
		d.chunk.Append(d.decoding.format, line, offset)
	}
	return nil
}

func (d *Decoder) copyTruncated(text []byte, offset, size int64) {
	end := min(len(text), d.decoding.limit)
	for end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	start := len(d.chunk.Data)
	data := event.AppendQuoted(append(d.chunk.Data, `{"`+event.KeyMessage+`":`...), event.View(text[:end]))
	d.chunk.Data = append(data, `,"`+event.KeyTags+`":["`+event.TagTruncated+`"]}`...)
	d.chunk.Records = append(d.chunk.Records, record.Record{
		Start: uint32(start), End: uint32(len(d.chunk.Data)), Offset: offset, Format: record.JSON,
	})

	total := d.decoding.truncated.Add(1)
	entry := d.decoding.truncationLog.Warn()
	if path := d.source.Origin.Path; path != "" {
		entry = entry.Str("path", path)
	}
	entry.Int64("offset", offset).Int64("line_bytes", size).Int("max_event_bytes", d.decoding.limit).Int64("truncated", total).
		Msg("A line is longer than max_event_bytes, so it was cut and tagged " + event.TagTruncated)
}

func (d *Decoder) sendCopies() error {
	err := d.send(d.chunk.Data, d.chunk.Records)
	d.chunk.Data, d.chunk.Records, d.text = emptied(d.chunk.Data), d.chunk.Records[:0], emptied(d.text)
	return err
}

func (d *Decoder) send(data []byte, records []record.Record) error {
	if len(records) == 0 {
		return nil
	}
	d.view = record.Chunk{Source: d.source, Data: data, Records: records}
	err := d.emit(&d.view)
	d.view = record.Chunk{}
	return err
}

func emptied(buffer []byte) []byte {
	if cap(buffer) > keptBytes {
		return nil
	}
	return buffer[:0]
}
