package bus

import (
	"context"
	"errors"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// pushWait is how often a blocked send looks whether it is still wanted.
const pushWait = 100 * time.Millisecond

// Output sends each event to every one of its addresses.
type Output struct {
	bus       *Bus
	Addresses []string
}

// Output returns the output that sends to addresses.
func (b *Bus) Output(addresses []string) *Output { return &Output{b, addresses} }

// Traits implements plugin.Plugin.
func (*Output) Traits() plugin.Traits { return plugin.Traits{Threadsafe: true} }

// NewInstance implements plugin.Plugin.
func (o *Output) NewInstance(int) (plugin.Instance, error) { return &sender{Output: o}, nil }

type sender struct {
	*Output
	chunk record.Chunk
}

func (*sender) Reset() {}
func (*sender) Close() {}

func (s *sender) Call(ctx context.Context, c *plugin.Call) error {
	s.chunk.Reset()
	for _, e := range c.Events {
		s.chunk.AppendStored(e)
	}
	results := make(chan error, len(s.Addresses))
	for _, address := range s.Addresses {
		go s.bus.send(ctx, address, s.chunk, results)
	}
	var failure error
	for range s.Addresses {
		select {
		case err := <-results:
			failure = errors.Join(failure, err)
		case <-ctx.Done():
			failure = context.Cause(ctx)
			s.chunk = record.Chunk{} // a send may still be reading it
		}
	}
	for i := range c.Events {
		if failure == nil {
			c.Verdicts[i] = plugin.Delivered
		} else {
			c.Judge(i, plugin.Retryable, failure.Error())
		}
	}
	return nil
}

// send gives results one outcome, once the receiver has made the events safe.
func (b *Bus) send(ctx context.Context, address string, c record.Chunk, results chan<- error) {
	c.Urgent = true
	c.MaxWait = pushWait
	c.Done = func(err error) { results <- err }
	for ctx.Err() == nil {
		var to *receiver
		if !b.await(ctx.Done(), func() bool {
			to = b.receivers[address]
			if to != nil {
				to.pushes.Add(1)
			}
			return to != nil
		}) {
			break
		}
		c.Source = &to.source
		err := to.sink.Push(&c)
		to.pushes.Done()
		if errors.Is(err, record.ErrFull) {
			continue
		}
		if err != nil {
			results <- err
		}
		return
	}
	results <- context.Cause(ctx)
}
