package pipeline

import (
	"context"
	"errors"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// filter is one worker's side of a filter.
type filter struct {
	*stageRunner
	screen *screen
	// What the calls for the current batch have given so far.
	emitted   []emission
	retryable []undelivered
	failed    int
	// passed is reused from batch to batch.
	passed []*event.Event
}

// run returns what is left of events, with what the filter emitted, in order.
func (f *filter) run(ctx context.Context, events []*event.Event) []*event.Event {
	selected := f.selectEvents(events)
	f.shared.takeTurn(f.pass.ticket, &f.Stats.Queueing)
	defer f.shared.endTurn(f.pass.ticket)
	isFlushDue := f.isFlushDue()
	if len(selected) == 0 && !isFlushDue {
		return events
	}

	f.pass.census.forget()
	f.Stats.Busy.Start()
	defer f.Stats.Busy.Stop()
	f.emitted = f.emitted[:0]
	f.startAttempts()
	if len(selected) > 0 {
		f.process(ctx, selected)
	}
	if isFlushDue {
		f.flush(ctx)
	}
	f.pass.tracer.noteHops(f.Stage, selected, f.emitted)
	f.passed = mergeEmitted(f.passed[:0], events, f.emitted)
	f.Stats.Out.Add(int64(len(f.passed) - (len(events) - len(selected))))
	return f.passed
}

func (f *filter) selectEvents(events []*event.Event) []*event.Event {
	selected := events
	if f.pass.census.rulesOut(f.screen, events) {
		selected = nil
	} else if f.when != nil {
		selected = f.selected[:0]
		for _, e := range events {
			if f.when(e) {
				selected = append(selected, e)
			}
		}
		f.selected = selected
	}
	f.noteSelection(len(selected), len(events))
	return selected
}

func (f *filter) process(ctx context.Context, events []*event.Event) {
	defer f.Stats.Latency.Since(time.Now())
	f.admit(events)
	f.failures.backOff(ctx)
	f.pass.attempts.AwaitPause(ctx)
	f.failed = 0
	f.offer(ctx, events)
	if len(f.retryable) > 0 {
		f.retry(ctx)
		sortEmitted(f.emitted, events)
	} else {
		f.Stats.NoteDelivery()
	}
	if f.failed > 0 && f.OnError == ErrorTag {
		f.Stats.FailureTags.Add(event.TagPluginFailure, int64(f.failed))
	}
	// Tagged events go on, so there is nothing to protect by slowing down.
	if f.isGivenAll && f.OnError != ErrorTag {
		f.failures.note(f.failed, len(events))
	}
}

// offer calls the filter once, or once for each event if it breaks.
func (f *filter) offer(ctx context.Context, events []*event.Event) {
	switch err := f.try(ctx, plugin.Process, events); {
	case err == nil:
		f.accept()
	case errors.Is(err, errInterrupted):
		f.leaveUnfinished(events)
	default:
		f.noteLostState(err)
		f.isolate(ctx, events)
	}
}

func (f *filter) flush(ctx context.Context) {
	if err := f.try(ctx, f.pass.purpose, nil); err != nil {
		f.noteLostState(err)
	} else {
		f.accept()
	}
}

// errInterrupted says that a reload or a stop ended a wait within a call.
var errInterrupted = errors.New("the call was cut short")

// try makes one call, and undoes its edits if the filter breaks or is cut short.
func (f *filter) try(ctx context.Context, purpose plugin.Purpose, events []*event.Event) error {
	p := f.pass
	p.before = p.before[:0]
	for _, e := range events {
		p.before = append(p.before, *e)
	}
	mark := p.arena.Mark()
	p.call.Begin(purpose, events, plugin.Matched)
	p.call.Decorate = f.decorate
	if f.shared != nil {
		// Its state cannot be undone, so only a stop may cut the call short, and a reload waits for it.
		ctx = p.pipeline.abandon
	}
	err := f.call(ctx)
	// What a flush emitted cannot be had again, so it is kept.
	if err == nil && p.call.Interrupted && purpose == plugin.Process {
		err = errInterrupted
	}
	if err != nil {
		f.undo()
		// Or each event that breaks the filter would keep all the memory that one call may take.
		p.arena.Rewind(mark)
	}
	return err
}

// undo puts the events of the last call back as they came.
func (f *filter) undo() {
	for i := range f.pass.before {
		f.undoEvent(i)
	}
}

// undoEvent leaves an emitted event as it is.
func (f *filter) undoEvent(i int) {
	if i < len(f.pass.before) {
		*f.pass.call.Events[i] = f.pass.before[i]
	}
}

// accept acts on the verdicts of a call that succeeded.
func (f *filter) accept() {
	c := &f.pass.call
	var dropped, tagged int64
	for i, e := range c.Events {
		switch verdict := c.Verdicts[i]; {
		case e.Dropped:
			dropped++
		case verdict == plugin.Matched:
			f.decorate(e)
		case verdict == plugin.Unmatched:
		case verdict != plugin.Failed && i < c.Given:
			f.undoEvent(i)
			f.retryable = append(f.retryable, undelivered{event: e, reason: c.Reason(i)})
		case f.traits.TagsFailures:
			tagged++
			for _, tag := range f.traits.FailureTags {
				e.Tag(tag)
			}
		default:
			// As it came, so that a replay does not edit it twice.
			f.undoEvent(i)
			f.sampledLog.Warn().Str("reason", c.Reason(i)).Str("on_error", string(f.OnError)).Msg("Filter failed on an event")
			f.fail(e, c.Reason(i))
		}
	}
	if dropped+tagged > 0 {
		f.Stats.Dropped.Add(dropped)
		f.Stats.Failed.Add(tagged)
	}
	f.countTags(tagged)
	f.collectEmitted()
}

// countTags counts the failure tags of the last call: those that the plugin gave, and those of the events that it failed on.
func (f *filter) countTags(failed int64) {
	f.pass.call.CountTags(&f.Stats.FailureTags)
	if failed == 0 {
		return
	}
	for _, tag := range f.traits.FailureTags {
		f.Stats.FailureTags.Add(tag, failed)
	}
}

func (f *filter) decorate(e *event.Event) {
	if f.Decorations == nil {
		return
	}
	if err := f.Decorations.Apply(e, f.pass.pipeline.env.Now); err != nil {
		f.sampledLog.Warn().Err(err).Msg("add_field could not add a field")
	}
}
