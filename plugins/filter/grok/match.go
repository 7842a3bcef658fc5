package grok

import (
	"github.com/wasmpipe/wasmpipe/abi"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// source is one entry of the match option.
type source struct {
	field      sdk.Field
	everyEvent *sdk.Jobs
	patterns   []sdk.Extractor
}

// outcome is how an event has fared so far. It only rises.
type outcome uint8

const (
	unmatched outcome = iota
	unassignable
	matched
	timedOut
)

type filter struct {
	sources      []source
	breakOnMatch bool
	timeoutTag   string

	// The rest is scratch space for a call.
	outcomes     []outcome // by event
	open, unread []sdk.Event
	jobs         sdk.Jobs
	values       sdk.Table
	cursors      []cursor
}

// cursor is an event's next subject, and the array elements that follow it.
type cursor struct {
	event   sdk.Event
	subject sdk.Value
	rest    []byte
}

func (f *filter) run(b *sdk.Batch) {
	f.outcomes = append(f.outcomes[:0], make([]outcome, b.Len())...)
	for i := range f.sources {
		source := &f.sources[i]
		switch {
		case !f.breakOnMatch && len(source.patterns) > 1:
			// Each pattern must see the value as it was before the first one captured into it.
			f.matchValues(source, f.openEvents(b))
		case i == 0:
			f.matchInHost(source, source.everyEvent)
		default:
			f.jobs.Reset()
			for _, e := range f.openEvents(b) {
				f.jobs.AddFrom(e, &source.field)
			}
			f.matchInHost(source, &f.jobs)
		}
	}
	for i, outcome := range f.outcomes {
		if outcome == matched {
			continue
		}
		switch e := b.Event(i); outcome {
		case timedOut:
			e.Tag(f.timeoutTag)
			e.Unmatched()
		case unassignable:
			e.Fail("a pattern matched, but a capture cannot be put in its field")
		default:
			e.Fail("no pattern matched")
		}
	}
}

// openEvents returns the events that the next source applies to.
func (f *filter) openEvents(b *sdk.Batch) []sdk.Event {
	f.open = f.open[:0]
	for i, outcome := range f.outcomes {
		if outcome < matched || outcome == matched && !f.breakOnMatch {
			f.open = append(f.open, b.Event(i))
		}
	}
	return f.open
}

// matchInHost matches text where it lies, and reads only values of other kinds.
func (f *filter) matchInHost(source *source, jobs *sdk.Jobs) {
	if jobs.Len() == 0 {
		return
	}
	f.unread = f.unread[:0]
	for i, status := range sdk.Extract(jobs, source.patterns...) {
		if e := jobs.Event(i); status == sdk.StatusMissing || status == sdk.StatusWrongType {
			f.unread = append(f.unread, e)
		} else {
			f.record(e, status)
		}
	}
	f.matchValues(source, f.unread)
}

func (f *filter) record(e sdk.Event, status sdk.Status) {
	switch have := &f.outcomes[e.Index()]; status {
	case sdk.StatusOK:
		*have = max(*have, matched)
	case sdk.StatusUnassignable:
		*have = max(*have, unassignable)
	case sdk.StatusTimeout:
		*have = timedOut
	}
}

// matchValues matches a value of any kind. It takes the first element of every
// array, then the second, and so on, so that captures gather in their order.
func (f *filter) matchValues(source *source, events []sdk.Event) {
	if len(events) == 0 {
		return
	}
	f.values.ReadEvents(events, &source.field)
	f.cursors = f.cursors[:0]
	for row, e := range events {
		if c := (cursor{event: e, subject: f.values.Get(row, 0)}); c.subject.Kind != sdk.Array {
			f.cursors = append(f.cursors, c)
		} else {
			f.advance(e, c.subject.Data)
		}
	}
	for len(f.cursors) > 0 {
		f.matchSubjects(source.patterns)
		round := f.cursors
		f.cursors = f.cursors[:0]
		for _, c := range round {
			f.advance(c.event, c.rest)
		}
	}
}

func (f *filter) advance(e sdk.Event, elements []byte) {
	if subject, rest, ok := abi.Next(elements); ok {
		f.cursors = append(f.cursors, cursor{e, subject, rest})
	}
}

func (f *filter) matchSubjects(patterns []sdk.Extractor) {
	if !f.breakOnMatch {
		for ; len(patterns) > 1; patterns = patterns[1:] {
			for i, status := range sdk.Extract(f.subjects(), patterns[0]) {
				if status == sdk.StatusTimeout {
					f.record(f.jobs.Event(i), status)
				}
			}
		}
	}
	for i, status := range sdk.Extract(f.subjects(), patterns...) {
		f.record(f.jobs.Event(i), status)
	}
}

func (f *filter) subjects() *sdk.Jobs {
	f.jobs.Reset()
	for _, c := range f.cursors {
		if f.outcomes[c.event.Index()] != timedOut {
			f.jobs.Add(c.event, textOf(c.subject))
		}
	}
	return &f.jobs
}

// textOf gives what a pattern sees of a value: nothing of null, and JSON of a container.
func textOf(v sdk.Value) sdk.Value {
	switch v.Kind {
	case sdk.Missing, sdk.Null, sdk.Number, sdk.String:
		return sdk.Text(v.Data)
	}
	return sdk.Text(v.AppendJSON(nil))
}
