package input

import (
	"sync"
	"sync/atomic"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// outbox gathers events that an input frames by itself.
type outbox struct{ record.Chunk }

func (o *outbox) push(sink record.Sink) error {
	if len(o.Records) == 0 {
		return nil
	}
	err := sink.Push(&o.Chunk)
	if o.Reset(); cap(o.Data) > 4*readSize {
		o.Data = nil
	}
	return err
}

// receipt is a sink for the events of one request, whose sender waits until they are all safe.
type receipt struct {
	record.Sink
	pending sync.WaitGroup
	failure atomic.Pointer[error]
}

func (r *receipt) Push(c *record.Chunk) error {
	r.pending.Add(1)
	c.Urgent, c.Done = true, r.finish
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
	r.pending.Done()
}

// wait returns nil if every event is safe.
func (r *receipt) wait() error {
	if r.pending.Wait(); r.failure.Load() != nil {
		return *r.failure.Load()
	}
	return nil
}
