package pipeline

import (
	"context"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// undelivered is an event that an output may yet deliver.
type undelivered struct {
	event   *event.Event
	reason  string
	stalled bool
}

// deliver returns when each event that is for the output is delivered, dropped, or in the worker's letters.
func (l *lane) deliver(ctx context.Context, events []*event.Event) {
	events = l.selectBound(events)
	l.enter(l.worker.ticket)
	defer l.leave(l.worker.ticket)
	purpose, flushes := l.flushPurpose()
	if len(events) == 0 && !flushes {
		return
	}

	l.Stats.Busy.Start()
	defer l.Stats.Busy.Stop()
	w := l.worker
	w.attempts = plugin.NewAttempts(&l.Retry, l.Stats, w.crew.pipeline.Stopping(), &l.retrying)
	w.call.Attempts = &w.attempts
	if len(events) > 0 {
		defer l.Stats.Latency.Since(time.Now())
		l.countIn(len(events))
		w.follow(l.ID, events)
		w.sendTraces(l.ID)
		l.backOff(ctx)
		if w.isCourier {
			l.redeliver(ctx, events)
		} else {
			l.persevere(ctx, events)
		}
	}
	if flushes {
		w.call.Begin(purpose, nil, plugin.Retryable)
		if l.call(ctx) != nil {
			l.noteLostState()
		}
	}
}

func (l *lane) selectBound(events []*event.Event) []*event.Event {
	if l.when == nil && l.route == "" && len(l.resumed) == 0 {
		return events
	}
	selected := l.selected[:0]
	for _, e := range events {
		if strings.Contains(e.Routes, l.route) && (l.when == nil || l.when(e)) {
			selected = append(selected, e)
		}
	}
	l.selected, l.resumed = append(selected, l.resumed...), nil
	return l.selected
}

// persevere offers events until none is left to retry.
func (l *lane) persevere(ctx context.Context, events []*event.Event) {
	attempts := &l.worker.attempts
	attempts.AwaitPause(ctx)
	for wasBlocked := false; ctx.Err() == nil; {
		left := unreportedFirst(l.offer(ctx, events))
		// A guest need not run the retry loop itself: any retries that it left unused are made here.
		mayRetry := attempts.HasRetries()
		action, blocks := attempts.Policy().OnExhausted, false
		if l.worker.isCourier {
			action = retry.DeadLetter
		}
		events = nil
		for _, u := range left {
			switch {
			case ctx.Err() != nil || mayRetry && !u.stalled:
				events = append(events, u.event)
			case action == retry.Block:
				events, blocks = append(events, u.event), true
			case action == retry.DeadLetter:
				l.worker.deadLetter(l.Stage, u.event, u.reason, true)
			default:
				l.Stats.Dropped.Add(1)
			}
		}
		if blocks || len(events) < len(left) {
			l.sampled.Error().Int("events", len(left)).Str("reason", left[0].reason).Str("on_exhausted", string(action)).
				Msg("Output cannot deliver")
		} else if wasBlocked && len(left) == 0 {
			l.sampled.Info().Msg("Output delivers again")
		}
		if len(events) == 0 {
			return
		}
		wasBlocked = wasBlocked || blocks
		attempts.BackOff(ctx)
	}
	l.worker.leaveUnfinished(l.Stage, events)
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

// offer calls the output once, or once for each event if it breaks.
func (l *lane) offer(ctx context.Context, events []*event.Event) []undelivered {
	c := &l.worker.call
	c.Begin(plugin.Process, events, plugin.Retryable)
	err := l.call(ctx)
	left := l.collect(nil)
	if err == nil {
		l.noteBatch(false)
		return left
	}
	l.noteLostState()
	suspects, guilty := left, 0
	left = nil
	for _, u := range suspects {
		if ctx.Err() != nil {
			left = append(left, u)
			continue
		}
		c.Begin(plugin.Process, []*event.Event{u.event}, plugin.Retryable)
		if err := l.call(ctx); err != nil && c.Verdicts[0] == plugin.Retryable && ctx.Err() == nil {
			guilty++
			l.Stats.Failed.Add(1)
			l.failDelivery(u.event, err.Error())
		} else {
			left = l.collect(left)
		}
	}
	l.noteBatch(guilty == len(events))
	return left
}

func (l *lane) failDelivery(e *event.Event, reason string) {
	if l.OnError == ErrorDrop {
		l.Stats.Dropped.Add(1)
	} else {
		l.worker.deadLetter(l.Stage, e, reason, false)
	}
}

// collect acts on the verdicts of the last call, and adds what is still undelivered to left.
func (l *lane) collect(left []undelivered) []undelivered {
	c := &l.worker.call
	var delivered int64
	for i, verdict := range c.Verdicts {
		switch verdict {
		case plugin.Delivered:
			delivered++
		case plugin.Rejected:
			l.Stats.Rejections.Add(1)
			l.Stats.Failed.Add(1)
			l.sampled.Warn().Str("reason", c.Reason(i)).Msg("Output rejected an event; it goes to the dead-letter queue")
			l.worker.deadLetter(l.Stage, c.Events[i], c.Reason(i), false)
		case plugin.Parked:
			l.sampled.Warn().Str("reason", c.Reason(i)).Msg("Output parked an event; the sweeper will offer it again")
			l.worker.deadLetter(l.Stage, c.Events[i], c.Reason(i), true)
		default:
			left = append(left, undelivered{c.Events[i], c.Reason(i), verdict == plugin.Stalled})
		}
	}
	if l.Stats.Out.Add(delivered); delivered > 0 {
		l.Stats.NoteDelivery()
	}
	return left
}
