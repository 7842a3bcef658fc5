package codec

import (
	"fmt"
	"unicode/utf8"

	"github.com/rs/zerolog"
	"golang.org/x/text/transform"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

var eventsCut = problem.Kind{
	Code: "input_events_truncated", Unit: "events",
	Summary: "events were longer than max_event_bytes, so they were cut and tagged " + event.TagTruncated,
	Advice:  "raise max_event_bytes, or check the delimiter",
}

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
	text = d.toText(start)
	if size == int64(len(start)) && len(text) <= d.decoding.limit {
		return text, false
	}
	return d.cut(text, 0), true
}

// CountCut reports an event that its input has cut by itself.
func (d *Decoding) CountCut() {
	d.truncated.Add(1)
	d.Problems.Lose(eventsCut, 1, fmt.Sprintf("over %d bytes", d.limit))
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

// mend replaces the bad bytes in an item that was put together from unchecked UTF-8, and returns the item.
func (d *Decoder) mend(it *item) *item {
	if utf8.Valid(it.text) {
		return it
	}
	it.text = append([]byte(nil), d.toText(it.text)...)
	if len(it.text) > d.decoding.limit && !it.isCut {
		it.text = d.cut(it.text, it.offset)
		it.isCut = true
	}
	return it
}

// cut shortens text to the limit, at a whole character, and reports that.
func (d *Decoder) cut(text []byte, offset int64) []byte {
	end := wholeCharacters(text, d.decoding.limit)
	d.decoding.truncated.Add(1)
	d.decoding.Problems.Lose(eventsCut, 1, fmt.Sprintf("over %d bytes at offset %d%s", d.decoding.limit, offset, d.origin()))
	return text[:end]
}

// wholeCharacters returns how much of text fits in limit bytes without splitting a character. Stray continuation bytes belong to none.
func wholeCharacters(text []byte, limit int) int {
	if len(text) <= limit {
		return len(text)
	}
	for end := limit; end >= 0 && end > limit-utf8.UTFMax; end-- {
		if utf8.RuneStart(text[end]) {
			return end
		}
	}
	return limit
}

// grow appends to an item that spans lines, up to the limit.
func (d *Decoder) grow(it *item, more []byte) {
	if it.isCut {
		return
	}
	it.text = append(it.text, more[:min(len(more), d.decoding.limit+1-len(it.text))]...)
	if len(it.text) > d.decoding.limit {
		it.text = d.cut(it.text, it.offset)
		it.isCut = true
	}
}

// origin ends a sentence about the stream with its file or sender, if it has one.
func (d *Decoder) origin() string {
	switch origin := d.source.Origin; {
	case origin.Path != "":
		return " of " + origin.Path
	case origin.Peer != "":
		return " from " + origin.Peer
	}
	return ""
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
