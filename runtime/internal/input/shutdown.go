package input

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// shutdown is how far one Run of a network input is towards its end. Once stopping
// has ended, the input takes what senders have already sent. Once abandoned has, it
// takes nothing more, and counts what it leaves. It is safe for concurrent use.
type shutdown struct {
	stopping, abandoned context.Context

	stop    context.CancelFunc
	abandon func()
	failure atomic.Pointer[error]

	unreadConnections, unreadBytes atomic.Int64
}

// newShutdown follows the arguments of Run. The caller must call finish.
func newShutdown(ctx context.Context, sink record.Sink) *shutdown {
	stopping, stop := context.WithCancel(ctx)
	abandoned, cancel := context.WithCancelCause(context.Background())
	s := &shutdown{stopping: stopping, abandoned: abandoned, stop: stop}
	s.abandon = func() {
		cancel(record.ErrAbandoned)
		stop()
	}
	go func() {
		select {
		case <-sink.Abandoned():
			s.abandon()
		case <-abandoned.Done():
		}
	}()
	return s
}

func (s *shutdown) isStopping() bool { return s.stopping.Err() != nil }

func (s *shutdown) isAbandoned() bool { return s.abandoned.Err() != nil }

// fail ends the whole input, unless err is nil.
func (s *shutdown) fail(err error) {
	if err == nil {
		return
	}
	s.failure.CompareAndSwap(nil, &err)
	if errors.Is(err, record.ErrAbandoned) {
		s.abandon()
	}
	s.stop()
}

// leave counts what is left unread, and will not be sent again.
func (s *shutdown) leave(connections int, bytes int64) {
	s.unreadConnections.Add(int64(connections))
	s.unreadBytes.Add(bytes)
}

// finish reports what was left unread, and returns the first failure.
func (s *shutdown) finish(problems problem.Reporter) error {
	s.abandon()
	connections, bytes := s.unreadConnections.Load(), s.unreadBytes.Load()
	problems.Lose(connectionsUnread, connections, fmt.Sprintf("at least %d bytes had arrived on them", bytes))
	problems.Lose(bytesUnread, bytes, "they were in the input's buffers or the kernel's")
	if failure := s.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}
