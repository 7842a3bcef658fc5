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
	"github.com/wasmpipe/wasmpipe/runtime/internal/input/budget"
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
			abi.Option{Name: "message_codec", Type: abi.TypeString, Default: "plain", Choices: []string{"plain", "json"},
				Description: "With json, the members of each event's message take its place."},
			abi.Option{Name: "include_codec_tag", Type: abi.TypeBool, Description: "Whether events get Logstash's tag, such as beats_input_codec_plain_applied."},
		)}
}

type beats struct{ *listener }

func newBeats(b base) (record.Input, error) {
	l, err := newListener(&b)
	if err != nil {
		return nil, err
	}
	l.acknowledges = true
	return beats{l}, nil
}

func (b beats) Run(ctx context.Context, sink record.Sink) error {
	s := newShutdown(ctx, sink)
	b.serve(s, func(c net.Conn, account *budget.Account) outcome {
		return b.newSession(s, c, account).run(sink)
	})
	return s.finish(b.Problems)
}

// beatsSession is one connection.
type beatsSession struct {
	conn     net.Conn
	idle     time.Duration
	shutdown *shutdown
	account  *budget.Account
	windows  *lumberjack.Reader
	decoder  *codec.Decoder
	out      outbox
}

func (b beats) newSession(stop *shutdown, c net.Conn, account *budget.Account) *beatsSession {
	s := &beatsSession{conn: c, idle: b.idle, shutdown: stop, account: account}
	s.out.Source = b.peerSource(c.RemoteAddr().String(), true)
	s.decoder = b.decoding.NewDecoder(s.out.Source, nil)
	reserve := func(size int) error { return account.Hold(stop.abandoned, size) }
	s.windows = lumberjack.NewReader(bufio.NewReaderSize(c, readSize), s.decoder.Needed(), b.number("max_window_bytes"), reserve)
	return s
}

// run takes one window more after the stop, which the sender may have written already. It would answer each further ACK with another.
func (s *beatsSession) run(sink record.Sink) (end outcome) {
	for isLast := false; !isLast && end.readErr == nil && end.pushErr == nil; {
		isLast = s.shutdown.isStopping()
		end.readErr = s.windows.Begin()
		if end.readErr == nil {
			end.readErr, end.pushErr = s.window(newReceipt(sink))
		}
	}
	return end
}

// window passes on the events of one window, and acknowledges them once they are safe.
func (s *beatsSession) window(r *receipt) (readErr, pushErr error) {
	stopKeepAlive := s.keepAlive()
	sequence, readErr := s.windows.Events(func(start []byte, size int64) error {
		if text, isCut := s.decoder.Text(start, size); isCut {
			codec.AppendCut(&s.out.Chunk, text, 0)
		} else {
			s.out.Append(record.JSON, text, 0)
		}
		if s.out.isFull() {
			pushErr = s.out.push(r)
		}
		if len(start) > budget.Allowance {
			s.decoder.Trim()
			s.account.Release()
		}
		s.account.HasFinished = true
		return pushErr
	})
	// The good part of a bad window is acknowledged too, or each retry would repeat it.
	if pushErr == nil {
		pushErr = s.out.push(r)
	}
	isSafe := pushErr == nil && r.wait(s.shutdown.abandoned) == nil
	stopKeepAlive()
	if !isSafe {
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
