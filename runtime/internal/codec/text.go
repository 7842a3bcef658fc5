package codec

import (
	"unicode/utf8"

	"github.com/rs/zerolog"
	"golang.org/x/text/transform"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// Needed is how much of a line or message it takes to cut it at a whole character.
func (d *Decoder) Needed() int {
	unit := d.decoding.unmarked.unit
	if d.charset != nil {
		unit = d.charset.unit
	}
	return (d.decoding.limit + utf8.UTFMax) * unit
}

// Text is for messages that their protocol frames. Given the first Needed bytes of
// one and its whole size, it returns UTF-8 within the limit, valid until the next call.
func (d *Decoder) Text(start []byte, size int64) (text []byte, isCut bool) {
	if d.charset == nil {
		d.chooseCharset(nil, true)
	}
	if text = d.toText(start); size == int64(len(start)) && len(text) <= d.decoding.limit {
		return text, false
	}
	return d.cut(text, 0), true
}

// AppendCut adds an event for text that was cut.
func AppendCut(chunk *record.Chunk, text []byte, offset int64) {
	chunk.AppendBuilt(offset, func(data []byte) []byte { return appendMessage(data, &item{text: text}, event.TagTruncated) })
}

func (d *Decoder) toText(raw []byte) []byte {
	if d.charset.isUTF8 && utf8.Valid(raw) {
		return raw
	}
	// Decoders replace what they cannot read, and do not fail.
	d.text, _, _ = transform.Append(d.toUTF8, emptied(d.text), raw)
	return d.text
}

// mend returns a copy of UTF-8 text with its bad bytes replaced.
func (d *Decoder) mend(text []byte) []byte { return append([]byte(nil), d.toText(text)...) }

// cut shortens text to the limit, at a whole character, and reports that.
func (d *Decoder) cut(text []byte, offset int64) []byte {
	end := min(len(text), d.decoding.limit)
	for end > 0 && end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	total := d.decoding.truncated.Add(1)
	d.notice().Int64("offset", offset).Int("max_event_bytes", d.decoding.limit).Int64("truncated", total).
		Msg("An event is longer than max_event_bytes, so it was cut and tagged " + event.TagTruncated)
	return text[:end]
}

// grow appends to an item that spans lines, up to the limit.
func (d *Decoder) grow(it *item, more []byte) {
	if it.isCut && len(it.text) > 0 {
		return
	}
	it.text = append(it.text, more[:min(len(more), d.decoding.limit+1-len(it.text))]...)
	if len(it.text) > d.decoding.limit {
		it.text, it.isCut = d.cut(it.text, it.offset), true
	}
}

// notice begins a warning about the stream. Few of them reach the log.
func (d *Decoder) notice() *zerolog.Event {
	entry := d.decoding.notices.Warn()
	if origin := d.source.Origin; origin.Path != "" {
		entry = entry.Str("path", origin.Path)
	} else if origin.Peer != "" {
		entry = entry.Str("peer", origin.Peer)
	}
	return entry
}
