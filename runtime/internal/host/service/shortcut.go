package service

import (
	"encoding/binary"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event/sprintf"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/wire"
)

// setScalars is the fast path for the commonest edit, which gives one event a string or number in a compiled,
// top-level field. It applies such edits until it meets a different or malformed one, and returns the rest.
func (s *Session) setScalars(r request) request {
	const payloadAt = 16 // after the edit's word, the handle with its header, and the value's header
	for len(r) >= payloadAt && binary.LittleEndian.Uint32(r[4:]) == abi.Header(abi.Handle, 4) {
		op, index := abi.SplitEdit(binary.LittleEndian.Uint32(r))
		key, isKey := s.keyOf(binary.LittleEndian.Uint32(r[8:]))
		kind, size := abi.SplitHeader(binary.LittleEndian.Uint32(r[12:]))
		if op != abi.OpSet || int(index) >= len(s.call.Events) || !isKey || !isTextOrNumber(kind) || size > len(r)-payloadAt {
			break
		}
		s.setKey(span{from: int(index), to: int(index) + 1}, key, abi.Value{Kind: kind, Data: r[payloadAt : payloadAt+size]})
		s.spend(1 + editWork)
		r = r[payloadAt+size:]
	}
	return r
}

// keyOf returns the key of the plain top-level field that a handle names, if it does.
func (s *Session) keyOf(handle uint32) (event.Key, bool) {
	if index := handle - 1; index < uint32(len(s.handles)) {
		if field, ok := s.handles[index].(*sprintf.Field); ok {
			return field.Key()
		}
	}
	return event.Key{}, false
}

// setKey gives events a string or number in a plain top-level field.
func (s *Session) setKey(events span, key event.Key, given abi.Value) {
	v := s.literalOf(given, s.call.Arena)
	for i := events.from; i < events.to; i++ {
		if e := s.live(i); e != nil {
			s.charged += len(key.String()) + len(given.Data)
			e.SetKey(key, v)
		}
	}
}

func isTextOrNumber(kind abi.Kind) bool {
	return kind == abi.String || kind == abi.Number || kind == abi.Int
}

// mergeTexts is the fast path for merging an object of strings and numbers into the top of an event, as parsers do.
// It reports false, having done nothing, for any other object.
func (s *Session) mergeTexts(e *event.Event, members []byte) bool {
	count, isPlain := countTexts(members)
	if !isPlain {
		return false
	}
	e.Reserve(count)
	for rest := members; len(rest) > 0; {
		_, keySize := abi.SplitHeader(binary.LittleEndian.Uint32(rest))
		key := event.NewKey(event.View(rest[abi.HeaderSize:][:keySize]))
		rest = rest[abi.HeaderSize+keySize:]
		kind, size := abi.SplitHeader(binary.LittleEndian.Uint32(rest))
		text := event.View(rest[abi.HeaderSize:][:size])
		rest = rest[abi.HeaderSize+size:]
		value := event.String(text)
		if kind == abi.Number {
			value = event.Number(text)
		}
		e.SetKey(key, value)
	}
	s.spend(editWork * count)
	return true
}

// countTexts counts members, and reports whether all are well formed, and fit for mergeTexts.
// It reads the headers itself, since abi.Next's results do not fit in registers here.
func countTexts(members []byte) (count int, isPlain bool) {
	values := 0
	for at := 0; at < len(members); values++ {
		if len(members)-at < abi.HeaderSize {
			return 0, false
		}
		kind, size := abi.SplitHeader(binary.LittleEndian.Uint32(members[at:]))
		at += abi.HeaderSize + size
		if at > len(members) {
			return 0, false
		}
		data, isKey := members[at-size:at], values%2 == 0
		switch {
		case kind == abi.String && wire.IsText(data) && (!isKey || size == 0 || data[0] != '@'):
		case kind == abi.Number && !isKey && event.IsNumber(event.View(data)):
		default:
			return 0, false
		}
	}
	return values / 2, values%2 == 0
}
