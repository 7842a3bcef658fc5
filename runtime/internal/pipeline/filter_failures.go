package pipeline

import (
	"context"
	"errors"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// fail applies on_error to an event.
func (f *filter) fail(e *event.Event, reason string) {
	f.failed++
	if f.OnError == ErrorTag {
		f.Stats.Failed.Add(1)
		e.Tag(event.TagPluginFailure)
		return
	}
	f.applyOnError(e, reason)
	e.Dropped = true
}

// leaveUnfinished takes events out of the batch, to be offered to the filter again
// after the reload or the next start. If a reload removes the filter, they go on without it.
func (f *filter) leaveUnfinished(events []*event.Event) {
	if f.isRemoved.Load() {
		return
	}
	f.pass.leaveUnfinished(f.sharedStage, events)
	for _, e := range events {
		e.Dropped = true
	}
}

// isolate finds the events that break the filter by giving it one at a time,
// which costs one more fault for each where halving would cost several.
func (f *filter) isolate(ctx context.Context, events []*event.Event) {
	if f.shared == nil {
		f.offerEach(ctx, events, func(*event.Event) { f.accept() }, nil)
		return
	}
	// A fault loses what earlier events added to the state, so the first round is only a trial.
	var innocent []*event.Event
	f.offerEach(ctx, events, func(e *event.Event) {
		f.undo()
		innocent = append(innocent, e)
	}, nil)
	f.instance.Reset()
	f.shared.holding = 0
	f.offerEach(ctx, innocent, func(*event.Event) { f.accept() }, f.noteLostState)
}

// offerEach makes a call for each event, and fails those that break the filter. onFault may be nil.
func (f *filter) offerEach(ctx context.Context, events []*event.Event, onSuccess func(*event.Event), onFault func(error)) {
	for i, e := range events {
		if ctx.Err() != nil {
			f.leaveUnfinished(events[i:])
			return
		}
		err := f.try(ctx, plugin.Process, events[i:i+1])
		if err == nil {
			onSuccess(e)
			continue
		}
		if onFault != nil && !errors.Is(err, errInterrupted) {
			onFault(err)
		}
		if errors.Is(err, errInterrupted) || f.pass.pipeline.isAbandoned() {
			f.leaveUnfinished(events[i : i+1])
		} else {
			f.fail(e, err.Error())
		}
	}
}

// retry holds the batch back while the events that the filter reported as retryable are offered again.
func (f *filter) retry(ctx context.Context) {
	attempts := &f.pass.attempts
	for len(f.retryable) > 0 {
		left := f.retryable
		f.retryable = nil
		events := eventsOf(left)
		if ctx.Err() == nil && !attempts.HasRetries() && f.applyOnExhausted(left) {
			for _, e := range events {
				e.Dropped = true
			}
			return
		}
		if !attempts.BackOff(ctx) {
			f.leaveUnfinished(events)
			return
		}
		f.offer(ctx, events)
	}
	f.Stats.NoteDelivery()
}
