package pipeline

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/queue"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// worker takes one batch at a time through the pipeline.
type worker struct {
	crew    *crew
	number  int
	steps   []step
	lanes   []*lane
	outputs []*lane

	flushDue atomic.Bool
	// flushesShared is set for the one worker that flushes shared instances: the last, so that it does so last of all.
	flushesShared bool
	// isCourier is set for the worker that replays dead letters, which must never block on an output.
	isCourier bool

	// The state of the current pass.
	arena     *event.Arena
	ticket    uint64
	flush     plugin.Purpose // plugin.Process for none
	call      plugin.Call
	attempts  plugin.Attempts
	events    []*event.Event
	before    []event.Event // the call's events as they were
	letters   []letter
	followers []follower
}

func newWorker(c *crew, number int) *worker {
	w := &worker{crew: c, number: number, arena: event.NewArena(), flushesShared: number == c.staffing.Workers-1}
	w.call.Arena = w.arena
	w.steps, _ = w.lay(c.definition.Steps, false)
	return w
}

// openLanes makes the instances that the worker lacks.
func (w *worker) openLanes() error {
	for _, l := range w.lanes {
		if l.instance != nil {
			continue
		}
		if err := l.open(); err != nil {
			return fmt.Errorf("starting %s %q: %w", l.Kind, l.ID, err)
		}
	}
	return nil
}

// closeLanes closes the instances that are the worker's alone.
func (w *worker) closeLanes() {
	for _, l := range w.lanes {
		if l.instance != nil && l.traits.Threadsafe {
			l.instance.Close()
		}
	}
}

func (w *worker) run(ctx context.Context) {
	w.inheritAll(ctx)
	q, retiring := w.crew.pipeline.queue, &w.crew.retiring
	interrupted := func() bool { return w.flushDue.Load() || retiring.Load() }
	for !retiring.Load() {
		batch, ticket, open := q.Take(interrupted)
		if !open {
			return
		}
		w.ticket, w.flush = ticket, plugin.Process
		if batch == nil {
			w.flushDue.Store(false)
			w.flush, batch = plugin.Flush, new(queue.Batch)
		}
		w.pass(ctx, handover{batch: batch, ticket: ticket}, nil)
	}
}

func (w *worker) flushFinally(ctx context.Context) {
	w.ticket, w.flush = outOfTurn, plugin.FinalFlush
	w.pass(ctx, handover{batch: new(queue.Batch), ticket: outOfTurn}, nil)
}

// pass takes a batch through every filter and output, and acknowledges it or
// hands it over. A batch that was handed over brings its events with it.
func (w *worker) pass(ctx context.Context, h handover, events []*event.Event) {
	p := w.crew.pipeline
	p.Stats.Busy.Start()
	defer p.Stats.Busy.Stop()
	defer w.arena.Reset()

	if w.ticket != outOfTurn && len(h.batch.Records) > 0 {
		defer p.Stats.Latency.Since(time.Now())
		events, h.read = w.decode(h.batch), len(h.batch.Records)
	}
	if ctx.Err() != nil {
		w.leaveUnfinished(nil, events)
		events = nil
	}
	h.out += len(w.process(ctx, events))
	if h.letters = w.settle(ctx, h.batch); len(h.letters) > 0 {
		p.handOver(h)
		return
	}
	p.Stats.Filtered.Add(int64(h.read))
	p.Stats.Out.Add(int64(h.out))
	p.queue.Release(h.batch)
}

func (w *worker) process(ctx context.Context, events []*event.Event) []*event.Event {
	w.follow("", events)
	events = w.walk(ctx, w.steps, events)
	w.sendTraces("")
	for _, output := range w.outputs {
		output.deliver(ctx, events)
	}
	return events
}

func (w *worker) decode(batch *queue.Batch) []*event.Event {
	events, data, env := w.events[:0], event.View(batch.Data), &w.crew.pipeline.env
	for i := range batch.Parts {
		part := &batch.Parts[i]
		received := w.arena.Time(part.Received)
		for _, r := range batch.Records[len(events):part.End] {
			e := w.newEvent(r.Format, data[r.Start:r.End], received)
			e.SetOrigin(&part.Source.Origin, r.Offset)
			e.Order = int32(len(events))
			if decorations := part.Source.Decorations; decorations != nil {
				if err := decorations.Apply(e, env.Now); err != nil {
					w.crew.noteMismatch("an input's add_field names a field that cannot be set")
				}
			}
			events = append(events, e)
		}
	}
	w.events = events
	return events
}

func (w *worker) newEvent(format record.Format, text string, received event.Value) *event.Event {
	switch format {
	case record.Text:
		return w.arena.NewText(text, received)
	case record.Stored:
		if e, err := w.arena.Restore(text); err == nil {
			return e
		}
	}
	return w.arena.NewJSON(text, received)
}
