package pipeline

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/queue"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

const (
	// pushBytes bounds a worker's copy of the events that it puts in a buffer.
	pushBytes = 1 << 20
	// conditionsSeparator is in no guard.
	conditionsSeparator = "/"
)

// conditionsOf stands for all that decides whether an event goes to an output: its guard, and a digest of its when.
func conditionsOf(s *sharedStage) string {
	if s.When == nil {
		return s.guard
	}
	digest := sha256.Sum256([]byte(s.When.Canonical()))
	return s.guard + conditionsSeparator + hex.EncodeToString(digest[:6])
}

func splitConditions(conditions string) (guard, when string) {
	guard, when, _ = strings.Cut(conditions, conditionsSeparator)
	return guard, when
}

// push puts events in the output's buffer, which holds a share of s until they are safe.
func (o *output) push(ctx context.Context, events []*event.Event, s *settlement) {
	g := o.senders
	g.pushTurns.takeTurn(o.pass.ticket, &o.Stats.Queueing)
	defer g.pushTurns.endTurn(o.pass.ticket)
	if len(events) == 0 {
		return
	}
	o.Stats.Buffering.Start()
	defer o.Stats.Buffering.Stop()
	o.admit(events)
	o.pass.tracer.send(o.Key)

	c := &o.pass.chunk
	for len(events) > 0 {
		o.encodeRun(c, events, s)
		s.share()
		admitted := g.buffer.Offer(ctx, c, o.whenFull())
		events = events[admitted:]
		if admitted < len(c.Records) {
			break
		}
	}
	if o.Buffer.WhenFull == FullDeadLetter && ctx.Err() == nil {
		o.parkOverflow(events)
	} else {
		o.pass.leaveUnfinished(o.sharedStage, events)
	}
	if cap(c.Data) > 2*pushBytes {
		*c = record.Chunk{}
	}
}

// encodeRun fills c with the first events, as far as their sources agree on whether they can be had again.
func (o *output) encodeRun(c *record.Chunk, events []*event.Event, s *settlement) {
	c.Reset()
	c.Done = s.finishBuffered
	c.Urgent = s.batch.IsUrgent()
	c.Source = &o.senders.unrepeatable
	if s.isReplayable(events[0].Record) {
		c.Source = &o.senders.replayable
	}
	for _, e := range events {
		if len(c.Data) >= pushBytes || s.isReplayable(e.Record) != c.Source.Replayable {
			return
		}
		c.AppendSealed(e)
	}
}

func (o *output) whenFull() queue.WhenFull {
	if o.Buffer.WhenFull == FullDropOldest {
		return queue.WhenFull{Dropped: o.noteOverflow}
	}
	return queue.WhenFull{Refuse: o.Buffer.WhenFull == FullDeadLetter}
}

const bufferFullReason = "the output's buffer was full"

func (o *output) noteOverflow(events int) {
	o.Stats.Dropped.Add(int64(events))
	o.problems.Lose(droppedFromBuffer, int64(events), bufferFullReason)
}

func (o *output) parkOverflow(events []*event.Event) {
	if len(events) > 0 {
		o.problems.Raise(overflowParked, bufferFullReason)
	}
	for _, e := range events {
		o.pass.park(o.sharedStage, e, bufferFullReason)
	}
}
