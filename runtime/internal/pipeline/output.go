package pipeline

import (
	"context"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// output is one worker's side of an output.
type output struct {
	*stageRunner
	// failed counts the events of the current batch that broke the output or that it parked.
	failed int
}

// undelivered is an event that a plugin may yet take.
type undelivered struct {
	event  *event.Event
	reason string
	// isStalled says that quick retries will not help.
	isStalled bool
}

func eventsOf(list []undelivered) []*event.Event {
	events := make([]*event.Event, len(list))
	for i, u := range list {
		events[i] = u.event
	}
	return events
}

// selectEvents returns the events that are bound for the output.
func (o *output) selectEvents(events []*event.Event) []*event.Event {
	selected := events
	if o.when != nil || len(o.within) > 0 {
		selected = o.selected[:0]
		for _, e := range events {
			if (len(o.within) == 0 || o.pass.routes.isBound(e, o)) && (o.when == nil || o.when(e)) {
				selected = append(selected, e)
			}
		}
		o.selected = selected
	}
	o.noteSelection(len(selected), len(events))
	return selected
}

// take is a worker's way to give events to the output: into its buffer, or else until each is dealt with.
func (o *output) take(ctx context.Context, events []*event.Event, s *settlement) {
	if o.senders != nil {
		o.push(ctx, events, s)
	} else {
		o.run(ctx, events, o.deliverWithRetry)
	}
}

// run gives the output its turn. When deliver returns, each event must be delivered, dropped, or in the pass's letters.
func (o *output) run(ctx context.Context, events []*event.Event, deliver func(context.Context, []*event.Event)) {
	o.shared.takeTurn(o.pass.ticket, &o.Stats.Queueing)
	defer o.shared.endTurn(o.pass.ticket)
	isFlushDue := o.isFlushDue()
	if len(events) == 0 && !isFlushDue {
		return
	}

	o.Stats.Busy.Start()
	defer o.Stats.Busy.Stop()
	o.startAttempts()
	if len(events) > 0 {
		defer o.Stats.Latency.Since(time.Now())
		if !o.pass.isSender { // a sender's events were counted as they entered the buffer
			o.admit(events)
			o.pass.tracer.send(o.Key)
		}
		deliver(ctx, events)
	}
	if isFlushDue {
		o.pass.call.Begin(o.pass.purpose, nil, plugin.Retryable)
		if err := o.call(ctx); err != nil {
			o.noteLostState(err)
		}
	}
}

// deliverWithRetry follows the output's policy, which may be to block until it delivers.
func (o *output) deliverWithRetry(ctx context.Context, events []*event.Event) {
	o.failures.backOff(ctx)
	o.failed = 0
	left := o.offerWithRetries(ctx, events)
	for len(left) > 0 && ctx.Err() == nil {
		if o.applyOnExhausted(left) {
			return
		}
		o.pass.attempts.BackOff(ctx)
		left = o.offerWithRetries(ctx, eventsOf(left))
		if len(left) == 0 {
			o.sampledLog.Info().Msg("Output delivers again")
		}
	}
	o.pass.leaveUnfinished(o.sharedStage, eventsOf(left))
	if o.isGivenAll {
		o.failures.note(o.failed, len(events))
	}
}

// offerWithRetries makes any retries that the guest left unused, and returns the
// events that are undelivered when the retries are used up or ctx has ended.
func (o *output) offerWithRetries(ctx context.Context, events []*event.Event) []undelivered {
	attempts := &o.pass.attempts
	attempts.AwaitPause(ctx)
	var stalled []undelivered
	for ctx.Err() == nil {
		left := unreportedFirst(o.offer(ctx, events))
		if !attempts.HasRetries() {
			return append(stalled, left...)
		}
		events = nil
		for _, u := range left {
			if u.isStalled {
				stalled = append(stalled, u)
			} else {
				events = append(events, u.event)
			}
		}
		if len(events) == 0 {
			return stalled
		}
		attempts.BackOff(ctx)
	}
	for _, e := range events {
		stalled = append(stalled, undelivered{event: e})
	}
	return stalled
}

// unreportedFirst keeps events that an output never got to from starving behind
// some that it always fails on, and gives them a reason.
func unreportedFirst(left []undelivered) []undelivered {
	var unreported, failed []undelivered
	for _, u := range left {
		if u.reason == "" {
			unreported = append(unreported, u)
		} else {
			failed = append(failed, u)
		}
	}
	reason := "the output did not report on the event"
	if len(failed) > 0 {
		reason = "not sent, after another event failed: " + failed[0].reason
	}
	for i := range unreported {
		unreported[i].reason = reason
	}
	return append(unreported, failed...)
}

// offer calls the output once or, if it breaks, once more for each event that it had not reported on.
func (o *output) offer(ctx context.Context, events []*event.Event) []undelivered {
	c := &o.pass.call
	c.Begin(plugin.Process, events, plugin.Retryable)
	err := o.call(ctx)
	suspects := o.accept(nil)
	if err == nil {
		return suspects
	}
	o.noteLostState(err)
	var left []undelivered
	for _, u := range suspects {
		if ctx.Err() != nil {
			left = append(left, u)
			continue
		}
		c.Begin(plugin.Process, []*event.Event{u.event}, plugin.Retryable)
		err := o.call(ctx)
		if err != nil && c.Verdicts[0] == plugin.Retryable && ctx.Err() == nil {
			o.failed++
			o.applyOnError(u.event, err.Error())
		} else {
			left = o.accept(left)
		}
	}
	return left
}

// accept acts on the verdicts of the last call, and adds what is still undelivered to left.
func (o *output) accept(left []undelivered) []undelivered {
	c := &o.pass.call
	var delivered int64
	for i, verdict := range c.Verdicts {
		switch verdict {
		case plugin.Delivered:
			delivered++
		case plugin.Rejected:
			o.Stats.Rejections.Add(1)
			o.Stats.Failed.Add(1)
			o.sampledLog.Warn().Str("reason", c.Reason(i)).Msg("Output rejected an event; it goes to the dead-letter queue")
			o.pass.deadLetter(o.sharedStage, c.Events[i], c.Reason(i))
		case plugin.Parked:
			o.failed++
			o.Stats.Failed.Add(1)
			o.problems.Raise(eventsParked, c.Reason(i))
			o.pass.park(o.sharedStage, c.Events[i], c.Reason(i))
		default:
			left = append(left, undelivered{event: c.Events[i], reason: c.Reason(i), isStalled: verdict == plugin.Stalled})
		}
	}
	if delivered > 0 {
		o.Stats.Out.Add(delivered)
		o.Stats.NoteDelivery()
	}
	return left
}
