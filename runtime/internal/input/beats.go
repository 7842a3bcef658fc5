package input

import (
	"bufio"
	"cmp"
	"context"
	"net"
	"sync"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	"github.com/wasmpipe/wasmpipe/runtime/internal/input/lumberjack"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// keepAlivePeriod is well below the 30 s after which Beats give up on a silent server.
const keepAlivePeriod = time.Second

func beatsSchema() abi.Plugin {
	return abi.Plugin{Name: "beats", Summary: "Receives events from Filebeat and other Beats.", Unsupported: listenerAdvice(),
		Options: listenerOptions(5044, "60s",
			abi.Option{Name: "max_event_bytes", Type: abi.TypeSize, Default: "10MiB", Description: "A longer event is cut there and tagged _truncated."},
			abi.Option{Name: "max_window_bytes", Type: abi.TypeSize, Default: "1GiB", Description: "A window that decompresses to more closes its connection."},
		)}
}

type beats struct{ *listener }

func newBeats(b base) (record.Input, error) {
	l, err := newListener(&b)
	return beats{l}, err
}

func (b beats) Run(ctx context.Context, sink record.Sink) error {
	return b.serve(ctx, func(ctx context.Context, c net.Conn) (readErr, pushErr error) {
		source := b.peerSource(c.RemoteAddr().String(), true)
		s := &beatsSession{conn: c, idle: b.idle, decoder: b.decoding.NewDecoder(source, nil), out: outbox{record.Chunk{Source: source}}}
		s.windows = lumberjack.NewReader(bufio.NewReaderSize(c, readSize), s.decoder.Needed(), b.number("max_window_bytes"))
		for readErr == nil && pushErr == nil && ctx.Err() == nil {
			if readErr = s.windows.Begin(); readErr == nil {
				readErr, pushErr = s.window(&receipt{Sink: sink})
			}
		}
		return readErr, pushErr
	})
}

type beatsSession struct {
	conn    net.Conn
	idle    time.Duration
	windows *lumberjack.Reader
	decoder *codec.Decoder
	out     outbox
}

// window passes on the events of one window, and acknowledges them once they are safe.
func (s *beatsSession) window(r *receipt) (readErr, pushErr error) {
	stop := s.keepAlive()
	sequence, readErr := s.windows.Events(func(start []byte, size int64) error {
		if text, isCut := s.decoder.Text(start, size); isCut {
			codec.AppendCut(&s.out.Chunk, text, 0)
		} else {
			s.out.Append(record.JSON, text, 0)
		}
		if len(s.out.Data)+len(s.out.Records) >= readSize {
			pushErr = s.out.push(r)
		}
		return pushErr
	})
	// The good part of a bad window is acknowledged too, or each retry would repeat it.
	if pushErr == nil {
		pushErr = s.out.push(r)
	}
	isSafe := pushErr == nil && r.wait() == nil
	if stop(); !isSafe {
		return context.Canceled, pushErr // the sender still has the window
	}
	if readErr != nil && sequence == 0 {
		return readErr, nil
	}
	return cmp.Or(readErr, s.acknowledge(sequence)), nil
}

func (s *beatsSession) acknowledge(sequence uint32) error {
	_ = s.conn.SetWriteDeadline(time.Now().Add(min(s.idle, handshakeTimeout))) // it fails only if the write will
	_, err := s.conn.Write(lumberjack.Ack(sequence))
	return err
}

// keepAlive stops a sender from timing out and sending the window again while the pipeline is blocked.
func (s *beatsSession) keepAlive() (stop func()) {
	var mu sync.Mutex
	var timer *time.Timer
	isStopped := false
	mu.Lock()
	defer mu.Unlock()
	timer = time.AfterFunc(keepAlivePeriod, func() {
		mu.Lock()
		defer mu.Unlock()
		if !isStopped && s.acknowledge(0) == nil {
			timer.Reset(keepAlivePeriod)
		}
	})
	return func() {
		mu.Lock()
		defer mu.Unlock()
		isStopped = true
		timer.Stop()
	}
}
