package pipeline

import (
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event/decorate"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/queue"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// pass is the state of one batch's way through a worker, which that worker's filters and outputs share.
type pass struct {
	pipeline *Pipeline
	pool     *workerPool
	// worker is the number of the worker.
	worker int
	// isSender says that the worker is a buffer's sender, whose time is not the workers'.
	isSender bool
	arena    *event.Arena
	// call is reused for each plugin in turn.
	call     plugin.Call
	attempts plugin.Attempts
	routes   routeTable
	tracer   tracer
	census   census

	// ticket is the batch's place in the queue's order, or outOfTurn.
	ticket uint64
	// purpose is Process unless the pass is a flush.
	purpose plugin.Purpose
	// onExhausted, unless empty, replaces that of every retry policy.
	onExhausted retry.Exhaustion
	// inOtherBranches counts the events that the switches now running sent another way.
	inOtherBranches int
	letters         []letter

	// Buffers that are reused from batch to batch.
	decoded []*event.Event
	// before holds the events of a filter's call as they came.
	before []event.Event
	// chunk holds the events that are being put in a buffer.
	chunk record.Chunk
}

func newPass(pool *workerPool, worker int) *pass {
	p := &pass{pipeline: pool.pipeline, pool: pool, worker: worker, arena: event.NewArena(), tracer: tracer{pipeline: pool.pipeline}}
	p.call.Arena = p.arena
	return p
}

func (p *pass) begin(ticket uint64, purpose plugin.Purpose) {
	if !p.isSender {
		p.pipeline.Stats.Busy.Start()
	}
	p.ticket = ticket
	p.purpose = purpose
}

func (p *pass) end() {
	p.reset()
	if !p.isSender {
		p.pipeline.Stats.Busy.Stop()
	}
}

// reset frees the pass's events.
func (p *pass) reset() {
	p.arena.Reset()
	p.routes.reset()
	p.census.forget()
	p.call.Batch = plugin.BatchIdentity{}
}

// decode turns a batch's records into events, which alias its data.
func (p *pass) decode(batch *queue.Batch) []*event.Event {
	events := p.decoded[:0]
	data := event.View(batch.Data)
	for i := range batch.Parts {
		part := &batch.Parts[i]
		received := p.arena.Time(part.Received)
		for _, r := range batch.Records[len(events):part.End] {
			e := p.newEvent(r.Format, data[r.Start:r.End], received)
			e.SetOrigin(&part.Source.Origin, r.Offset)
			e.Record = int32(len(events))
			if decorations := part.Source.Decorations; decorations != nil {
				delivery := decorate.Delivery{Origin: &part.Source.Origin, Offset: r.Offset, Text: data[r.Start:r.End]}
				if err := decorations.ApplyToNew(e, delivery, p.pipeline.env.Now); err != nil {
					p.pool.noteMismatch("an input's add_field names a field that cannot be set")
				}
			}
			events = append(events, e)
		}
	}
	p.decoded = events
	return events
}

func (p *pass) newEvent(format record.Format, text string, received event.Value) *event.Event {
	switch format {
	case record.Text:
		return p.arena.NewText(text, received)
	case record.Stored:
		if e, err := p.arena.Restore(text); err == nil {
			return e
		}
	}
	return p.arena.NewJSON(text, received)
}
