package codec

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// keptBytes bounds each buffer that a Decoder holds on to after an unusually long line.
const keptBytes = 1 << 20

// sliceBytes bounds the records that DecodeAll gathers at a time.
const sliceBytes = 64 << 10

// cutLine is the format, between a Decoder and its chain, of a line that was cut.
const cutLine = record.Stored

// Decoder frames one stream. It belongs to one goroutine at a time, and is of
// no further use after an error.
type Decoder struct {
	decoding *Decoding
	source   *record.Source
	emit     func(*record.Chunk) error

	// charset is nil, and head has the stream's first bytes, until they show whether it has a mark.
	charset *charset
	head    []byte
	// toUTF8 reads encoding, and outlasts a Reset.
	toUTF8   transform.Transformer
	encoding encoding.Encoding

	consumed int64
	partial  partialLine
	// nuls counts the NULs that end the bytes so far, and are not yet part of partial.
	nuls int64
	// afterNULs has the bytes that follow them, while those are too few to show whether a container printed the run.
	afterNULs []byte
	// chunk has the lines that could not stay in the caller's buffer. Its Records serve both kinds.
	chunk record.Chunk
	view  record.Chunk
	text  []byte

	// chain is nil if each line is an event. First is its first codec.
	chain *chain
	first func(*item)
}

// NewDecoder starts a stream. Emit gets its records in order, in chunks that
// are never empty and are valid only during the call; it may set their Done,
// Urgent and MaxWait.
func (d *Decoding) NewDecoder(source *record.Source, emit func(*record.Chunk) error) *Decoder {
	decoder := &Decoder{decoding: d, emit: emit}
	decoder.Reset(source)
	return decoder
}

// Reset starts another stream.
func (d *Decoder) Reset(source *record.Source) {
	d.source = source
	d.charset = nil
	d.head = nil
	d.consumed = 0
	d.nuls = 0
	d.afterNULs = nil
	d.partial.reset()
	if d.decoding.isChain() {
		d.chain = newChain(d)
	}
}

// DecodeAll reads a whole stream, such as a datagram.
func (d *Decoder) DecodeAll(source *record.Source, data []byte) error {
	d.Reset(source)
	if d.decoding.takesWhole {
		return d.emitWhole(data)
	}
	for part := range slices.Chunk(data, sliceBytes) {
		if err := d.Decode(part); err != nil {
			return err
		}
	}
	return d.Finish()
}

func (d *Decoder) emitWhole(data []byte) error {
	if len(data) == 0 {
		return nil
	}
	d.chooseCharset(data, true)
	data = data[d.consumed:]
	if text, isCut := d.Text(data[:min(len(data), d.Needed())], int64(len(data))); isCut {
		AppendCut(&d.chunk, text, 0)
	} else {
		d.chunk.Append(record.Text, text, 0)
	}
	return d.sendCopies()
}

// Consumed returns the offset before which every byte has been emitted or skipped.
func (d *Decoder) Consumed() int64 {
	if d.chain != nil {
		return d.chain.consumed(d.consumed)
	}
	return d.consumed
}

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
	return d.frameAroundNULs(data)
}

// streamsJSON reports whether bytes go straight to the json codec, without being framed as lines.
func (d *Decoder) streamsJSON() bool { return d.charset.isUTF8 && d.decoding.isOnlyJSON() }

// keepsBadBytes reports whether lines go to the chain unchecked. See containerJoiner.
func (d *Decoder) keepsBadBytes() bool { return d.charset.isUTF8 && d.decoding.container != "" }

// frame emits the lines that data completes, and holds the rest.
func (d *Decoder) frame(data []byte) error {
	if d.streamsJSON() {
		d.chain.json.takeBytes(data, d.consumed)
		d.consumed += int64(len(data))
		return d.chain.send()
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

// Write is Decode for io.Copy.
func (d *Decoder) Write(data []byte) (int, error) { return len(data), d.Decode(data) }

// Finish ends the stream, and emits a last line that has no delimiter.
func (d *Decoder) Finish() error {
	if d.charset == nil {
		d.chooseCharset(d.head, true)
		if err := d.Decode(d.head[d.consumed:]); err != nil {
			return err
		}
	}
	if err := d.endNULs(); err != nil {
		return err
	}
	if d.partial.size > 0 {
		if bytes.Count(d.partial.start, []byte("\r")) > 1 && d.decoding.stripCR && d.consumed <= int64(len(d.charset.mark)) {
			d.notice().Msg(`The text has carriage returns and no line feed, so it is one line: write delimiter = "\r" in the codec to split it`)
		}
		if err := d.emitPartial(0); err != nil {
			return err
		}
	}
	if d.chain != nil {
		return d.chain.finish()
	}
	return nil
}

// Interrupt is Finish for a stream that was broken off, whose last line is tagged as cut.
func (d *Decoder) Interrupt() error {
	if len(d.afterNULs) > 0 {
		if err := d.endNULs(); err != nil {
			return err
		}
	}
	if d.partial.size > 0 && d.partial.size == int64(len(d.partial.start)) {
		text := d.toText(d.partial.start)
		if d.chain != nil {
			d.chunk.Append(cutLine, text, d.consumed)
		} else {
			AppendCut(&d.chunk, text, d.consumed)
		}
		d.partial.reset()
		if err := d.sendCopies(); err != nil {
			return err
		}
	}
	return d.Finish()
}

// chooseCharset consumes any byte order mark. It reports false if more bytes could still make one.
func (d *Decoder) chooseCharset(head []byte, final bool) bool {
	chosen := d.decoding.unmarked
	for _, marked := range d.decoding.marked {
		if bytes.HasPrefix(head, marked.mark) {
			chosen = marked
			d.consumed = int64(len(marked.mark))
		} else if !final && bytes.HasPrefix(marked.mark, head) {
			return false
		}
	}
	d.charset = chosen
	if d.encoding != chosen.encoding {
		d.encoding = chosen.encoding
		d.toUTF8 = chosen.encoding.NewDecoder()
	}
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
	if !d.keepsBadBytes() && !utf8.Valid(data[:start]) {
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
		d.copyLine(data[:min(size, d.Needed())], int64(size), len(d.charset.delimiter))
		data = data[size+len(d.charset.delimiter):]
	}
}

func (d *Decoder) hold(data []byte) { d.partial.add(data, d.Needed(), len(d.charset.delimiter)-1) }

// emitPartial emits the held line, which ends in a delimiter of that size.
func (d *Decoder) emitPartial(delimiterSize int) error {
	size := d.partial.size - int64(delimiterSize)
	d.copyLine(d.partial.start[:min(size, int64(len(d.partial.start)))], size, delimiterSize)
	d.partial.reset()
	return d.sendCopies()
}

// copyLine adds the next line, given its first bytes and its whole size, to the chunk.
func (d *Decoder) copyLine(start []byte, size int64, delimiterSize int) {
	offset := d.consumed
	text := start
	if !d.keepsBadBytes() {
		text = d.toText(start)
	}
	d.consumed += size + int64(delimiterSize)
	line, ok := d.decoding.trim(text)
	switch isLong := size > int64(len(start)) || ok && len(line) > d.decoding.limit; {
	case isLong && d.chain != nil:
		d.chunk.Append(cutLine, d.cut(text, offset), offset)
	case isLong:
		AppendCut(&d.chunk, d.cut(text, offset), offset)
	case ok:
		d.chunk.Append(d.decoding.format, line, offset)
	}
}

func (d *Decoder) sendCopies() error {
	err := d.send(d.chunk.Data, d.chunk.Records)
	d.chunk.Data = emptied(d.chunk.Data)
	d.chunk.Records = d.chunk.Records[:0]
	d.text = emptied(d.text)
	return err
}

func (d *Decoder) send(data []byte, lines []record.Record) error {
	if d.chain != nil && len(lines) > 0 {
		return d.chain.takeLines(data, lines)
	}
	return d.emitRecords(data, lines)
}

func (d *Decoder) emitRecords(data []byte, records []record.Record) error {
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
