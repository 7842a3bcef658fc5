package input

import (
	"context"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// script plays a test's events in the place of an input.
type script struct {
	base
	syslog *syslogInput // nil for any other input
	otlp   *otlpInput   // likewise
	items  event.Value
	now    func() time.Time
}

// NewScript returns an input that touches nothing, and gives items as the
// described one would: a string goes through its framing, and an object is an event.
func NewScript(s Settings, items event.Value, now func() time.Time) (record.Input, error) {
	real, b, err := build(s)
	if err != nil {
		return nil, err
	}
	b.host = "localhost"
	played := &script{base: *b, items: items, now: now}
	played.otlp, _ = real.(*otlpInput)
	if syslog, ok := real.(*syslogInput); ok {
		syslog.now = now
		played.syslog = syslog
	}
	return played, nil
}

func (*script) Open() error { return nil }

func (s *script) Run(_ context.Context, sink record.Sink) error {
	out := outbox{record.Chunk{Source: s.source("", false)}}
	var lines []string
	for _, item := range s.items.All() {
		if item.Kind() == abi.String {
			lines = append(lines, item.Text())
			continue
		}
		if err := s.play(lines, &out, sink); err != nil {
			return err
		}
		lines = nil
		out.AppendBuilt(0, item.AppendJSON)
	}
	return s.play(lines, &out, sink)
}

// play pushes what out holds, and then lines as one stream.
func (s *script) play(lines []string, out *outbox, sink record.Sink) error {
	decoder := s.decoding.NewDecoder(out.Source, sink.Push)
	if s.syslog != nil {
		for _, line := range lines {
			s.syslog.add(&out.Chunk, decoder, []byte(line), int64(len(line)), false)
		}
		lines = nil
	}
	if s.otlp != nil {
		for _, line := range lines {
			if err := s.otlp.play(line, s.now(), out, sink); err != nil {
				return err
			}
		}
		lines = nil
	}
	if err := out.push(sink); err != nil || len(lines) == 0 {
		return err
	}
	return decodeLines(decoder, lines, string(s.decoding.Delimiter()))
}

func decodeLines(decoder *codec.Decoder, lines []string, delimiter string) error {
	// The mark says that the text is UTF-8, whatever charset the real source has.
	stream := []byte("\uFEFF")
	lines[0] = strings.TrimPrefix(lines[0], "\uFEFF")
	for _, line := range lines {
		stream = append(append(stream, strings.TrimSuffix(line, delimiter)...), delimiter...)
	}
	if err := decoder.Decode(stream); err != nil {
		return err
	}
	return decoder.Finish()
}
