package pipeline

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// emission is an event that a filter added, and the given event that it follows, or nil.
type emission struct{ event, parent *event.Event }

// filter returns what is left of events, with what the filter emitted, in order.
func (l *lane) filter(ctx context.Context, events []*event.Event) []*event.Event {
	selected := events
	if l.when != nil {
		selected = l.selected[:0]
		for _, e := range events {
			if l.when(e) {
				selected = append(selected, e)
			}
		}
		l.selected = selected
	}
	if len(l.resumed) > 0 {
		selected, events = slices.Concat(selected, l.resumed), slices.Concat(events, l.resumed)
		l.resumed = nil
	}

	l.enter(l.worker.ticket)
	defer l.leave(l.worker.ticket)
	purpose, flushes := l.flushPurpose()
	if len(selected) == 0 && !flushes {
		return events
	}

	l.Stats.Busy.Start()
	defer l.Stats.Busy.Stop()
	var emitted []emission
	if len(selected) > 0 {
		defer l.Stats.Latency.Since(time.Now())
		l.countIn(len(selected))
		l.worker.follow(l.ID, selected)
		l.backOff(ctx)
		emitted = l.process(ctx, selected)
	}
	if flushes {
		if err := l.try(ctx, purpose, nil); err != nil {
			l.noteLostState()
		} else {
			emitted, _ = l.accept(emitted)
		}
	}
	l.worker.noteHops(l.ID, selected, emitted)
	passed := l.gather(events, emitted)
	l.Stats.Out.Add(int64(len(passed) - (len(events) - len(selected))))
	return passed
}

func (l *lane) process(ctx context.Context, events []*event.Event) []emission {
	if err := l.try(ctx, plugin.Process, events); err != nil {
		l.noteLostState()
		return l.isolate(ctx, events)
	}
	emitted, errors := l.accept(nil)
	l.noteBatch(errors >= len(events))
	return emitted
}

// try calls the filter, and undoes its edits if it breaks.
func (l *lane) try(ctx context.Context, purpose plugin.Purpose, events []*event.Event) error {
	w := l.worker
	w.before = w.before[:0]
	for _, e := range events {
		w.before = append(w.before, *e)
	}
	mark := w.arena.Mark()
	w.call.Begin(purpose, events, plugin.Matched)
	w.call.Decorate = l.decorate
	err := l.call(ctx)
	if err != nil {
		l.undo()
		// Or each guilty event of a batch would keep all the memory that one call may take.
		w.arena.Rewind(mark)
	}
	return err
}

func (l *lane) undo() {
	for i, before := range l.worker.before {
		*l.worker.call.Events[i] = before
	}
}

// isolate finds the events that break the filter by giving it one at a time,
// which costs one more fault for each where halving would cost several.
func (l *lane) isolate(ctx context.Context, events []*event.Event) (emitted []emission) {
	var innocent []*event.Event
	for i, e := range events {
		if ctx.Err() != nil {
			l.worker.leaveUnfinished(l.Stage, events[i:])
			break
		}
		switch err := l.try(ctx, plugin.Process, events[i:i+1]); {
		case err != nil && ctx.Err() != nil:
			l.worker.leaveUnfinished(l.Stage, events[i:i+1])
		case err != nil:
			l.Stats.Failed.Add(1)
			l.applyOnError(e, err.Error())
		case l.traits.Threadsafe:
			innocent = append(innocent, e)
			emitted, _ = l.accept(emitted)
		default:
			// A later fault would lose what this event added to the state, so this was only a trial.
			innocent = append(innocent, e)
			l.undo()
		}
	}
	l.noteBatch(len(innocent) == 0)
	if l.traits.Threadsafe {
		return emitted
	}
	l.instance.Reset()
	l.holding = 0
	for i, e := range innocent {
		if err := l.try(ctx, plugin.Process, innocent[i:i+1]); err != nil {
			l.noteLostState()
			l.Stats.Failed.Add(1)
			l.applyOnError(e, err.Error())
		} else {
			emitted, _ = l.accept(emitted)
		}
	}
	return emitted
}

// accept acts on the verdicts of a call that succeeded. It adds what was
// emitted to emitted, and returns how many events met OnError.
func (l *lane) accept(emitted []emission) (_ []emission, errors int) {
	c := &l.worker.call
	var dropped, failed int64
	for i, e := range c.Events {
		switch verdict := c.Verdicts[i]; {
		case e.Dropped:
			dropped++
		case verdict == plugin.Failed && l.traits.TagsFailures:
			failed++
			for _, tag := range l.traits.FailureTags {
				e.Tag(tag)
			}
		case verdict == plugin.Failed:
			failed, errors = failed+1, errors+1
			l.failUnedited(i)
		case verdict == plugin.Matched && l.Decorations != nil:
			l.decorate(e)
		}
	}
	if dropped+failed > 0 {
		l.Stats.Dropped.Add(dropped)
		l.Stats.Failed.Add(failed)
	}
	return l.appendEmitted(emitted), errors
}

func (l *lane) decorate(e *event.Event) {
	if l.Decorations == nil {
		return
	}
	if err := l.Decorations.Apply(e, l.worker.crew.pipeline.env.Now); err != nil {
		l.sampled.Warn().Err(err).Msg("add_field could not add a field")
	}
}

// failUnedited applies OnError to an event as it came, so that a replay does not edit it twice.
func (l *lane) failUnedited(i int) {
	c := &l.worker.call
	if i < c.Given {
		*c.Events[i] = l.worker.before[i]
	}
	l.sampled.Warn().Str("reason", c.Reason(i)).Str("on_error", string(l.OnError)).Msg("Filter failed on an event")
	l.applyOnError(c.Events[i], c.Reason(i))
}

func (l *lane) applyOnError(e *event.Event, reason string) {
	switch l.OnError {
	case ErrorTag:
		e.Tag(event.TagPluginFailure)
		return
	case ErrorDrop:
		l.Stats.Dropped.Add(1)
	default:
		l.worker.deadLetter(l.Stage, e, reason, false)
	}
	e.Dropped = true
}

// appendEmitted adds the call's emitted events in the order of their parents.
func (l *lane) appendEmitted(emitted []emission) []emission {
	c := &l.worker.call
	if len(c.Parents()) == 0 {
		return emitted
	}
	l.Stats.Emitted.Add(int64(len(c.Parents())))
	order := make([]int, len(c.Parents()))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(c.Parents()[a], c.Parents()[b]) })
	for _, i := range order {
		added := emission{event: c.Events[c.Given+i]}
		if parent := int(c.Parents()[i]); parent < c.Given {
			added.parent = c.Events[parent]
		}
		emitted = append(emitted, added)
	}
	return emitted
}

// gather lists the events that go on, each followed by what was emitted after it.
func (l *lane) gather(events []*event.Event, emitted []emission) []*event.Event {
	passed := l.passed[:0]
	var last []*event.Event
	takeEmitted := func(parent *event.Event) {
		for ; len(emitted) > 0 && (emitted[0].parent == parent || emitted[0].parent == nil); emitted = emitted[1:] {
			switch next := emitted[0]; {
			case next.event.Dropped:
			case next.parent == nil:
				last = append(last, next.event)
			default:
				passed = append(passed, next.event)
			}
		}
	}
	for _, e := range events {
		if !e.Dropped {
			passed = append(passed, e)
		}
		if len(emitted) > 0 {
			takeEmitted(e)
		}
	}
	takeEmitted(nil)
	l.passed = append(passed, last...)
	return l.passed
}
