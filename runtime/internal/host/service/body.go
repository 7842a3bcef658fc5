package service

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/limits"
)

// encodedBatch holds the call's events in one form, so that a retry need not encode them again.
type encodedBatch struct {
	data []byte
	// starts has an entry for each event and one for the end, or none before first use.
	starts []int
}

func (b *encodedBatch) reset() { b.data, b.starts = b.data[:0], b.starts[:0] }

// makeRoom grows data that is nearly full to what all the events are likely to need. Left to append,
// a large batch would leave four times its size as garbage.
func (b *encodedBatch) makeRoom(events int) {
	// The first events may be unlike the rest, so the guess is bounded.
	const nearlyFull, maxGrowth, maxSize = 4 << 10, 8, limits.MaxReusedBuffer
	if size := len(b.data); cap(b.data)-size < nearlyFull && size > nearlyFull && size < maxSize {
		rest := (size/len(b.starts) + 1) * (events - len(b.starts))
		b.data = slices.Grow(b.data, min(rest+rest/16, maxGrowth*size, maxSize-size))
	}
}

func (s *Session) encode(form abi.Form) *encodedBatch {
	if s.plugin.Codec == nil {
		form |= abi.FormJSON
	}
	isJSONValue := form&abi.FormJSON != 0 && form&abi.FormUnlessJSON != 0
	if form&abi.FormQuoted != 0 && !isJSONValue {
		return s.quote(form & abi.FormJSON)
	}
	b := &s.encoded[form&abi.FormJSON]
	if len(b.starts) > 0 {
		return b
	}
	for _, e := range s.call.Events {
		b.makeRoom(len(s.call.Events))
		b.starts = append(b.starts, len(b.data))
		if form&abi.FormJSON != 0 {
			b.data = append(e.AppendJSON(b.data), '\n')
		} else {
			b.data = s.plugin.Codec(b.data, e)
		}
	}
	b.starts = append(b.starts, len(b.data))
	return b
}

// quote returns the events of a plain form as JSON strings, each with a newline after it.
func (s *Session) quote(form abi.Form) *encodedBatch {
	b := &s.quoted[form]
	if len(b.starts) > 0 {
		return b
	}
	plain := s.encode(form)
	for i := range s.call.Events {
		b.starts = append(b.starts, len(b.data))
		b.data = append(event.AppendQuoted(b.data, event.View(plain.between(i, i+1, abi.FormBare))), '\n')
	}
	b.starts = append(b.starts, len(b.data))
	return b
}

func eventSizes(s *Session, r request) error {
	form := abi.Form(r.int())
	b := s.encode(form)
	mark := s.reply.Begin(abi.Bytes)
	for i := range s.call.Events {
		s.reply.Word(uint32(len(b.between(i, i+1, form))))
	}
	s.reply.End(mark)
	return nil
}

// between returns the events [from, to), less the last newline and brace if form says so.
func (b *encodedBatch) between(from, to int, form abi.Form) []byte {
	data := b.data[b.starts[from]:b.starts[to]]
	if form&abi.FormUnclosed != 0 {
		return bytes.TrimSuffix(data, []byte("}\n"))
	}
	if form&abi.FormBare != 0 && len(data) > 0 {
		return data[:len(data)-1]
	}
	return data
}

// bodyOf joins a guest's parts. The result lasts until the next request.
func (s *Session) bodyOf(parts request) []byte {
	if encoded, ok := s.soleRange(parts); ok {
		return encoded
	}
	s.body = s.appendBody(s.body[:0], parts)
	return s.body
}

// soleRange returns a body that needs no joining, since it is one run of the encoded events.
func (s *Session) soleRange(parts request) (encoded []byte, ok bool) {
	if !parts.more() {
		return nil, false
	}
	part := parts.next()
	if part.Kind != abi.Events || parts.more() {
		return nil, false
	}
	from, to, form := s.eventRange(part)
	if form&editsEachEvent != 0 {
		return nil, false
	}
	return s.encode(form).between(from, to, form), true
}

// appendBody measures the parts first, so that a large body is allocated once.
func (s *Session) appendBody(body []byte, parts request) []byte {
	size := 0
	s.eachPiece(parts, func(piece []byte) {
		size += len(piece)
		s.spend(len(piece) + 1)
		if size > s.plugin.Budget {
			s.overBudget()
		}
	})
	body = slices.Grow(body, size)
	s.eachPiece(parts, func(piece []byte) { body = append(body, piece...) })
	return body
}

// editsEachEvent has the forms in which a range of events is not one run of bytes.
const editsEachEvent = abi.FormBare | abi.FormCommas | abi.FormUnclosed

var comma = []byte(",")

func (s *Session) eachPiece(parts request, visit func(piece []byte)) {
	for parts.more() {
		switch part := parts.next(); part.Kind {
		case abi.String, abi.Bytes:
			visit(part.Data)
		case abi.Events:
			from, to, form := s.eventRange(part)
			b := s.encode(form)
			if form&editsEachEvent == 0 {
				visit(b.between(from, to, form))
				continue
			}
			for i := from; i < to; i++ {
				if i > from && form&abi.FormCommas != 0 {
					visit(comma)
				}
				visit(b.between(i, i+1, form|abi.FormBare))
			}
		default:
			violate("a body cannot have a part of kind %d", part.Kind)
		}
	}
}

func (s *Session) eventRange(part abi.Value) (from, to int, form abi.Form) {
	if len(part.Data) != 12 {
		violate("a range of events must be three 32-bit words")
	}
	from, to = int(binary.LittleEndian.Uint32(part.Data)), int(binary.LittleEndian.Uint32(part.Data[4:]))
	if from > to || to > len(s.call.Events) {
		violate("there are no events from %d to %d", from, to)
	}
	return from, to, abi.Form(binary.LittleEndian.Uint32(part.Data[8:]))
}
