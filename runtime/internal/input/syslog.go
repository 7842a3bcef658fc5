package input

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/input/budget"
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
			abi.Option{Name: "grok_pattern", Type: abi.TypeString, Description: "Reads messages with this pattern instead, as Logstash does. The options below need it."},
			abi.Option{Name: "syslog_field", Type: abi.TypeField, Default: "message", Description: "The field that the pattern reads, and may overwrite."},
			abi.Option{Name: "use_labels", Type: abi.TypeBool, Default: true, Description: "Whether the facility and severity are also given by name."},
			abi.Option{Name: "facility_labels", Type: abi.ListOf(abi.TypeString), Description: "Other names for the facilities."},
			abi.Option{Name: "severity_labels", Type: abi.ListOf(abi.TypeString), Description: "Other names for the severities."},
			abi.Option{Name: "service_type", Type: abi.TypeString, Default: "system", Description: "[service][type], with ECS names."},
		)}
}

type syslogInput struct {
	*base
	parser *syslog.Parser
	// pattern is nil without grok_pattern.
	pattern *syslog.Pattern
	now     func() time.Time
	// stream or packets is nil if protocol names the other.
	stream  *listener
	packets *datagrams
}

func newSyslog(b base) (_ record.Input, err error) {
	s := &syslogInput{base: &b, now: time.Now}
	protocol := b.Options.Get("protocol").Text()
	zone := time.Local
	if name := b.Options.Get("timezone"); name.Exists() {
		if zone, err = timefmt.LoadZone(name.Text()); err != nil {
			return nil, fmt.Errorf("timezone: %w", err)
		}
	}
	if b.TLS != nil && protocol != "" && protocol != "tcp" {
		return nil, errors.New(`UDP cannot be encrypted: with a tls block, write protocol = "tcp"`)
	}
	s.parser = syslog.NewParser(zone)
	if s.pattern, err = s.compilePattern(); err != nil {
		return nil, err
	}
	if protocol != "udp" {
		s.stream, err = newListener(s.base)
	}
	if err == nil && protocol != "tcp" && b.TLS == nil {
		s.packets, err = newDatagrams(s.base)
		s.packets.beside = s.stream
	}
	return s, err
}

func (s *syslogInput) compilePattern() (*syslog.Pattern, error) {
	if !s.Options.Get("grok_pattern").Exists() {
		return nil, nil
	}
	if len(s.Codecs) > 1 || len(s.Codecs) == 1 && s.Codecs[0].Name != "cef" && !strings.HasPrefix(s.Codecs[0].Name, "json") {
		return nil, errors.New("the syslog input takes only the codecs cef and json")
	}
	settings := syslog.PatternSettings{
		Pattern: s.Options.Get("grok_pattern").Text(), Field: s.Options.Get("syslog_field").Text(), ECS: s.LogstashFields == "ecs",
		UsesLabels: s.Options.Get("use_labels").Kind() == abi.True, ServiceType: s.Options.Get("service_type").Text(),
		Facilities: s.texts("facility_labels"), Severities: s.texts("severity_labels"), NewEvent: s.decoding.NewEvent,
	}
	pattern, err := s.parser.NewPattern(settings)
	if err != nil {
		return nil, fmt.Errorf("grok_pattern: %w", err)
	}
	return pattern, nil
}

func (s *syslogInput) ports() (ports []port) {
	if s.stream != nil {
		ports = append(ports, s.stream)
	}
	if s.packets != nil {
		ports = append(ports, s.packets)
	}
	return ports
}

func (s *syslogInput) Open() error { return s.openPorts(s.ports()...) }

func (s *syslogInput) Close() error {
	closePorts(s.ports())
	return nil
}

func (s *syslogInput) Run(ctx context.Context, sink record.Sink) error {
	stop := newShutdown(ctx, sink)
	var protocols sync.WaitGroup
	if s.stream != nil {
		protocols.Go(func() {
			s.stream.serve(stop, func(c net.Conn, account *budget.Account) outcome { return s.read(stop, c, account, sink) })
		})
	}
	if s.packets != nil {
		protocols.Go(func() { s.receive(stop, sink) })
	}
	protocols.Wait()
	return stop.finish(s.Problems)
}

func (s *syslogInput) receive(stop *shutdown, sink record.Sink) {
	var out outbox
	decoder := s.decoding.NewDecoder(s.source("", false), nil)
	s.packets.receive(stop, func(source *record.Source, message []byte) error {
		out.Source = source
		s.add(&out.Chunk, decoder, message, int64(len(message)), false)
		return out.push(sink)
	})
}

func (s *syslogInput) read(stop *shutdown, c net.Conn, account *budget.Account, sink record.Sink) (end outcome) {
	out := outbox{Chunk: record.Chunk{Source: s.peerSource(c.RemoteAddr().String(), false)}}
	decoder := s.decoding.NewDecoder(out.Source, nil)
	var frames *syslog.Framer
	buffered := bufio.NewReaderSize(readerFunc(func(buffer []byte) (int, error) {
		// What is whole goes to the queue before each wait for more.
		end.pushErr = out.push(sink)
		if end.pushErr != nil {
			return 0, end.pushErr
		}
		size := min(len(buffer), nextRead(frames.Held()))
		if err := account.Hold(stop.abandoned, frames.Held()+size); err != nil {
			return 0, err
		}
		return c.Read(buffer[:size])
	}), readSize)
	frames = syslog.NewFramer(buffered, decoder.Needed())

	for end.readErr == nil && end.pushErr == nil {
		message, size, err := frames.Next()
		end.readErr = err
		if end.pushErr != nil || errors.Is(err, record.ErrAbandoned) {
			end.unread = size
			break
		}
		s.add(&out.Chunk, decoder, message, size, errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, context.Canceled))
		account.HasFinished = true
		if size >= budget.Allowance {
			decoder.Trim()
		}
		if out.isFull() || err != nil {
			end.pushErr = out.push(sink)
		}
	}
	if end.pushErr != nil {
		end.readErr = nil
		end.unread += int64(buffered.Buffered())
	}
	return end
}

func (s *syslogInput) add(chunk *record.Chunk, decoder *codec.Decoder, start []byte, size int64, isBrokenOff bool) {
	text, isCut := decoder.Text(start, size)
	text = bytes.TrimRight(text, "\r\n\x00")
	if len(text) == 0 {
		return
	}
	chunk.AppendBuilt(0, func(data []byte) []byte {
		if s.pattern != nil {
			return s.pattern.AppendJSON(data, event.View(text), isCut || isBrokenOff, s.now())
		}
		return s.parser.AppendJSON(data, event.View(text), isCut || isBrokenOff, s.now())
	})
}
