package pipeline

import (
	"cmp"
	"slices"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// emission is an event that a filter added, and the given event that it follows, or nil for the end of the batch.
type emission struct{ event, parent *event.Event }

// collectEmitted adds the last call's emitted events to the filter's, in the order of their parents.
func (f *filter) collectEmitted() {
	c := &f.pass.call
	parents := c.Parents()
	if len(parents) == 0 {
		return
	}
	order := make([]int, len(parents))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(parents[a], parents[b]) })
	before := len(f.emitted)
	for _, i := range order {
		added := emission{event: c.Events[c.Given+i]}
		if parent := int(parents[i]); parent < c.Given {
			if c.Verdicts[parent] == plugin.Retryable {
				continue // the retry will emit it again
			}
			added.parent = c.Events[parent]
		}
		f.emitted = append(f.emitted, added)
	}
	f.Stats.Emitted.Add(int64(len(f.emitted) - before))
}

// sortEmitted puts what several calls emitted in the order of the parents.
func sortEmitted(emitted []emission, parents []*event.Event) {
	places := map[*event.Event]int{nil: len(parents)}
	for i, e := range parents {
		places[e] = i
	}
	slices.SortStableFunc(emitted, func(a, b emission) int { return cmp.Compare(places[a.parent], places[b.parent]) })
}

// mergeEmitted appends the events that go on to passed, each followed by what was emitted after it.
func mergeEmitted(passed, events []*event.Event, emitted []emission) []*event.Event {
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
	return append(passed, last...)
}
