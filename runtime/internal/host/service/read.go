package service

import (
	"bytes"
	"encoding/binary"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/wire"
)

// SetReads notes what the plugin wants with each event: an array of sources.
func (s *Session) SetReads(reads abi.Value) {
	if reads.Kind != abi.Missing && reads.Kind != abi.Array {
		violate("reads must be an array")
	}
	s.reads = s.sources(bytes.Clone(reads.Data))
}

// Reads returns where the fields that come with every event are in e.
func (s *Session) Reads(e *event.Event) (paths []event.Path) {
	for i := range s.reads {
		if source := &s.reads[i]; source.isField {
			paths = append(paths, s.path(&source.place, e, new(event.Path)))
		}
	}
	return paths
}

func (s *Session) sources(r request) []operand {
	const maxSources = 1 << 16
	var sources []operand
	size := 0
	for r.more() {
		v := r.next()
		if v.Kind != abi.Handle && v.Kind != abi.Path || len(sources) == maxSources {
			violate("only fields, templates and expressions can be read, and at most %d of them", maxSources)
		}
		source := s.operandOf(v, nil, new(event.Path))
		if source.template != nil {
			size = s.affordable(size + source.template.size)
		}
		sources = append(sources, source)
	}
	return sources
}

// Input returns what the plugin reads of the call's events. It lasts until the next request.
func (s *Session) Input() []byte {
	s.reply = s.reply[:0]
	if len(s.reads) > 0 {
		for _, e := range s.call.Events {
			s.appendRow(e, s.reads)
		}
	}
	return s.reply
}

func (s *Session) appendRow(e *event.Event, sources []operand) {
	for i := range sources {
		source := &sources[i]
		switch {
		case source.isField:
			wire.Append(&s.reply, s.get(&source.place, e))
		case source.expression != nil:
			// The batch's arena would grow with every retry of an output.
			s.scratch.Reset()
			v, _ := s.compute(source.expression, e, s.scratch)
			wire.Append(&s.reply, v)
		default:
			s.appendTemplate(source.template, e)
		}
		s.checkReply()
	}
}

// appendTemplate keeps the text out of the arena, which would grow with every retry of an output.
func (s *Session) appendTemplate(t *template, e *event.Event) {
	mark := s.reply.Begin(abi.String)
	text, complete := t.Append(s.reply, e, s.plugin.Now)
	if t.strict && !complete {
		s.reply = text[:mark-abi.HeaderSize]
		s.reply.Word(abi.Header(abi.Missing, 0))
		return
	}
	s.reply = text
	s.reply.End(mark)
}

func read(s *Session, r request) error {
	events := s.selection(r.next())
	sources := s.sources(r)
	for i := range events.count {
		before := len(s.reply)
		s.appendRow(s.call.Events[events.at(i)], sources)
		s.spend(1 + len(s.reply) - before)
	}
	return nil
}

// selection is a list of the call's events.
type selection struct {
	indexes []byte // nil for the events that the call was given
	count   int
}

func (s *Session) selection(v abi.Value) selection {
	if v.Kind == abi.Null {
		return selection{count: s.call.Given}
	}
	if v.Kind != abi.Bytes || len(v.Data)%4 != 0 {
		violate("a list of events must be null, or bytes that hold 32-bit indexes")
	}
	events := selection{v.Data, len(v.Data) / 4}
	for i := range events.count {
		s.checkIndex(events.at(i))
	}
	return events
}

func (e selection) at(i int) int {
	if e.indexes == nil {
		return i
	}
	return int(binary.LittleEndian.Uint32(e.indexes[4*i:]))
}

func (s *Session) checkIndex(index int) {
	if index >= len(s.call.Events) {
		violate("there is no event %d", index)
	}
}
