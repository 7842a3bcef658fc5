package input

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/input/syslog"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/timefmt"
)

func syslogSchema() abi.Plugin {
	return abi.Plugin{Name: "syslog", Summary: "Receives syslog, RFC 3164 or 5424, over TCP and UDP.", Unsupported: listenerAdvice(),
		Options: listenerOptions(5514, "1h",
			abi.Option{Name: "protocol", Type: abi.TypeString, Choices: []string{"both", "tcp", "udp"},
				Description: "What to listen with. The default is both, or tcp with a tls block."},
			abi.Option{Name: "timezone", Type: abi.TypeString, Description: "The zone of times that name none. The default is this machine's."},
			abi.Option{Name: "charset", Type: abi.TypeString, Default: "UTF-8", Description: "The encoding of messages."},
			abi.Option{Name: "max_event_bytes", Type: abi.TypeSize, Default: "1MiB", Description: "A longer message is cut there and tagged _truncated."},
			receiveBufferOption(),
		)}
}

type syslogInput struct {
	*base
	parser *syslog.Parser
	now    func() time.Time
	// Either may be nil.
	stream  *listener
	packets *datagrams
}

func newSyslog(b base) (_ record.Input, err error) {
	s, zone, protocol := &syslogInput{base: &b, now: time.Now}, time.Local, b.Options.Get("protocol").Text()
	if name := b.Options.Get("timezone"); name.Exists() {
		if zone, err = timefmt.LoadZone(name.Text()); err != nil {
			return nil, fmt.Errorf("timezone: %w", err)
		}
	}
	if b.TLS != nil && protocol != "" && protocol != "tcp" {
		return nil, errors.New(`UDP cannot be encrypted: with a tls block, write protocol = "tcp"`)
	}
	if s.parser = syslog.NewParser(zone); protocol != "udp" {
		s.stream, err = newListener(s.base)
	}
	if err == nil && protocol != "tcp" && b.TLS == nil {
		s.packets, err = newDatagrams(s.base)
	}
	return s, err
}

func (s *syslogInput) Open() error {
	if s.stream == nil {
		return s.packets.Open()
	}
	if err := s.stream.Open(); err != nil || s.packets == nil {
		return err
	}
	s.packets.address = s.stream.Addr().String() // the same port, also where the system picked it
	err := s.packets.Open()
	if err != nil {
		s.stream.Close()
	}
	return err
}

func (s *syslogInput) Close() error {
	if s.stream != nil {
		s.stream.Close()
	}
	if s.packets != nil {
		s.packets.Close()
	}
	return nil
}

func (s *syslogInput) Run(ctx context.Context, sink record.Sink) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	streamErr := make(chan error, 1)
	go func() {
		defer close(streamErr)
		if s.stream != nil {
			defer stop()
			streamErr <- s.stream.serve(ctx, func(_ context.Context, c net.Conn) (readErr, pushErr error) { return s.read(c, sink) })
		}
	}()
	var err error
	if s.packets != nil {
		err = s.receive(ctx, sink)
		stop()
	}
	return errors.Join(err, <-streamErr)
}

func (s *syslogInput) receive(ctx context.Context, sink record.Sink) error {
	var out outbox
	decoder := s.decoding.NewDecoder(s.source("", false), nil)
	return s.packets.receive(ctx, func(source *record.Source, message []byte) error {
		out.Source = source
		s.add(&out.Chunk, decoder, message, int64(len(message)), false)
		return out.push(sink)
	})
}

func (s *syslogInput) read(c net.Conn, sink record.Sink) (readErr, pushErr error) {
	out := outbox{Chunk: record.Chunk{Source: s.peerSource(c.RemoteAddr().String(), false)}}
	decoder := s.decoding.NewDecoder(out.Source, nil)
	// What is whole goes to the queue before each wait for more.
	frames := syslog.NewFramer(bufio.NewReaderSize(readerFunc(func(buffer []byte) (int, error) {
		if pushErr = out.push(sink); pushErr != nil {
			return 0, pushErr
		}
		return c.Read(buffer)
	}), readSize), decoder.Needed())
	for readErr == nil {
		var message []byte
		var size int64
		message, size, readErr = frames.Next()
		s.add(&out.Chunk, decoder, message, size, errors.Is(readErr, io.ErrUnexpectedEOF) || errors.Is(readErr, context.Canceled))
	}
	if pushErr != nil {
		return nil, pushErr
	}
	return readErr, out.push(sink)
}

func (s *syslogInput) add(chunk *record.Chunk, decoder *codec.Decoder, start []byte, size int64, isBrokenOff bool) {
	text, isCut := decoder.Text(start, size)
	if text = bytes.TrimRight(text, "\r\n\x00"); len(text) > 0 {
		chunk.AppendBuilt(0, func(data []byte) []byte {
			return s.parser.AppendJSON(data, event.View(text), isCut || isBrokenOff, s.now())
		})
	}
}

type readerFunc func([]byte) (int, error)

func (read readerFunc) Read(buffer []byte) (int, error) { return read(buffer) }
