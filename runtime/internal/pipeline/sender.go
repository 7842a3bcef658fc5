package pipeline

import (
	"context"
	"slices"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/queue"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/dlq"
)

// sender takes one batch at a time from a buffer to its output. It has a worker's
// copy of the steps, to check conditions with, but an instance of that output alone.
type sender struct {
	*worker
	group  *senderGroup
	output *output
}

func newSender(pool *workerPool, g *senderGroup, number int) *sender {
	w := newWorker(pool, number)
	w.pass.isSender = true
	i := slices.IndexFunc(w.outputs, func(o *output) bool { return o.senders == g })
	w.outputs[i].isGivenAll = true
	return &sender{worker: w, group: g, output: w.outputs[i]}
}

// run works until the group is stopped.
func (s *sender) run(ctx context.Context) {
	b := s.group.buffer
	for !s.group.isStopped() {
		if h, ok := b.handovers.take(); ok {
			s.finishHandover(ctx, h)
			continue
		}
		batch, _, isOpen := b.Batches().Take(s.isWanted)
		switch {
		case !isOpen:
			return
		case batch != nil:
			s.process(ctx, batch)
		case s.flushDue.Swap(false):
			s.flush(ctx, plugin.Flush)
		}
	}
}

func (s *sender) isWanted() bool { return s.flushDue.Load() || s.group.isStopped() }

func (s *sender) process(ctx context.Context, batch *queue.Batch) {
	s.pass.begin(outOfTurn, plugin.Process)
	defer s.pass.end()
	settlement := s.group.buffer.newSettlement(s.pool.pipeline, batch)
	s.deliver(ctx, s.checkAgain(batch, s.restore(batch)), settlement)
}

// restore turns a batch's records into events that are parsed only if their fields are used, since many outputs just write them out.
func (s *sender) restore(batch *queue.Batch) []*event.Event {
	lacksSize := func(r record.Record) bool { return r.Offset <= 0 || r.Offset > int64(r.End-r.Start) }
	if slices.ContainsFunc(batch.Records, lacksSize) {
		return s.pass.decode(batch)
	}
	events := s.pass.decoded[:0]
	data := event.View(batch.Data)
	for i, r := range batch.Records {
		e := s.pass.arena.RestoreSealed(data[r.Start:r.End], int(r.Offset))
		e.Record = int32(i)
		events = append(events, e)
	}
	s.pass.decoded = events
	return events
}

func (s *sender) finishHandover(ctx context.Context, h handover) {
	s.pass.begin(outOfTurn, plugin.Process)
	defer s.pass.end()
	s.deliver(ctx, s.resume(h).waiting[s.output.stageRunner], h.settlement)
}

func (s *sender) deliver(ctx context.Context, events []*event.Event, settlement *settlement) {
	s.pass.call.Batch.Stored = settlement.identity
	s.output.run(ctx, events, s.output.deliverWithRetry)
	s.settle(ctx, settlement)
}

func (s *sender) flush(ctx context.Context, purpose plugin.Purpose) {
	s.pass.begin(outOfTurn, purpose)
	defer s.pass.end()
	s.output.run(ctx, nil, nil)
}

// checkAgain sets aside the events that entered the buffer under other conditions, and do not meet the present ones.
func (s *sender) checkAgain(batch *queue.Batch, events []*event.Event) []*event.Event {
	kept := events[:0]
	start := 0
	for _, part := range batch.Parts {
		guard, _ := splitConditions(part.Source.Conditions)
		for _, e := range events[start:part.End] {
			var err error
			if part.Source.Conditions != s.group.replayable.Conditions {
				err = checkConditions(s.output.stageRunner, e, &dlq.Letter{Guard: guard})
			}
			if err == nil {
				kept = append(kept, e)
				continue
			}
			s.pass.deadLetter(s.output.sharedStage, e, "the output changed while the event was in its buffer, and "+err.Error())
			s.pass.letters[len(s.pass.letters)-1].Guard = guard
		}
		start = part.End
	}
	return kept
}
