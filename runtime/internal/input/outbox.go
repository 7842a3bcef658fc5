package input

import (
	"context"
	"sync/atomic"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// outbox gathers events that an input frames by itself.
type outbox struct{ record.Chunk }

func (o *outbox) isFull() bool { return len(o.Data) >= readSize || len(o.Records) >= linesPerDecode }

func (o *outbox) push(sink record.Sink) error {
	if len(o.Records) == 0 {
		return nil
	}
	err := sink.Push(&o.Chunk)
	o.Reset()
	if cap(o.Data) > 2*readSize {
		o.Data = nil
	}
	return err
}

// receipt is a sink for the events of one request, whose sender waits until they are all safe.
type receipt struct {
	record.Sink
	// pending counts the chunks that are not done, and one more until wait is called.
	pending atomic.Int64
	settled chan struct{}
	failure atomic.Pointer[error]
}

func newReceipt(sink record.Sink) *receipt {
	r := &receipt{Sink: sink, settled: make(chan struct{})}
	r.pending.Add(1)
	return r
}

func (r *receipt) Push(c *record.Chunk) error {
	r.pending.Add(1)
	c.Urgent = true
	c.Done = r.finish
	err := r.Sink.Push(c)
	if err != nil {
		r.finish(err)
	}
	return err
}

func (r *receipt) finish(err error) {
	if err != nil {
		r.failure.CompareAndSwap(nil, &err)
	}
	if r.pending.Add(-1) == 0 {
		close(r.settled)
	}
}

// wait follows the last Push, and returns nil if every event is safe before ctx ends.
func (r *receipt) wait(ctx context.Context) error {
	r.finish(nil)
	select {
	case <-r.settled:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if failure := r.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}
