package pipeline

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/queue"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// worker takes one batch at a time through the pipeline.
type worker struct {
	pool *workerPool
	pass *pass
	// steps are the filters and switches. The outputs, wherever they are written, come after them all.
	steps   steps
	outputs []*output
	// runners lists every filter and output.
	runners []*stageRunner

	flushDue atomic.Bool
}

// run works until the pool retires, or the queue is closed and empty.
func (w *worker) run(ctx context.Context) {
	for !w.pool.isRetiring.Load() {
		batch, ticket, isOpen := w.pool.pipeline.queue.Take(w.isWanted)
		switch {
		case !isOpen:
			return
		case batch == nil:
			w.flushDue.Store(false)
			w.flush(ctx, ticket, plugin.Flush)
		default:
			w.process(ctx, ticket, batch)
		}
	}
}

// isWanted reports whether the worker has something else to do than wait for a batch.
func (w *worker) isWanted() bool { return w.flushDue.Load() || w.pool.isRetiring.Load() }

// process is the plain path.
func (w *worker) process(ctx context.Context, ticket uint64, batch *queue.Batch) {
	p := w.pool.pipeline
	defer p.Stats.Latency.Since(time.Now())
	w.pass.begin(ticket, plugin.Process)
	defer w.pass.end()

	settlement := newSettlement(p, batch)
	events := w.pass.decode(batch)
	events = w.filter(ctx, events)
	w.deliver(ctx, events, settlement)
	settlement.out.Add(int64(len(events)))
	w.settle(ctx, settlement)
}

// flush gives the plugins that asked for it their flush, and takes what they emit the rest of the way.
func (w *worker) flush(ctx context.Context, ticket uint64, purpose plugin.Purpose) {
	w.pass.begin(ticket, purpose)
	defer w.pass.end()

	settlement := newSettlement(w.pool.pipeline, new(queue.Batch))
	events := w.filter(ctx, nil)
	w.deliver(ctx, events, settlement)
	settlement.out.Add(int64(len(events)))
	w.settle(ctx, settlement)
}

// filter returns the events that come out of the filters.
func (w *worker) filter(ctx context.Context, events []*event.Event) []*event.Event {
	if ctx.Err() != nil {
		w.pass.leaveUnfinished(nil, events)
		events = nil
	}
	w.pass.census.forget()
	w.pass.tracer.follow("", events, w.pass.ticket)
	defer w.pass.tracer.send("")
	return w.steps.run(ctx, events)
}

func (w *worker) deliver(ctx context.Context, events []*event.Event, s *settlement) {
	for _, o := range w.outputs {
		o.take(ctx, o.selectEvents(events), s)
	}
}

// settle stores the pass's dead letters, and gives up the worker's share of the batch.
func (w *worker) settle(ctx context.Context, s *settlement) {
	defer s.release()
	p := w.pool.pipeline
	letters := w.pass.takeLetters()
	// The sweeper has stopped by the final flush, so nothing would make room.
	if w.pass.purpose != plugin.FinalFlush {
		letters = p.storeWaiting(ctx, letters)
	}
	switch {
	case len(letters) == 0:
		s.dropRecords()
	case w.pool.isRetiring.Load() && !p.isAbandoned():
		w.handOver(s, letters)
	default:
		p.storeAtStop(s, letters)
	}
}
