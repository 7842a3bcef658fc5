package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/dlq"
)

// resumption takes letters' events through a worker again, each from where it left off.
type resumption struct {
	worker *worker
	// fresh are the events that no plugin has seen, and waiting the others, by their plugin.
	fresh   []*event.Event
	waiting map[*stageRunner][]*event.Event
}

func newResumption(w *worker) *resumption {
	return &resumption{worker: w, waiting: map[*stageRunner][]*event.Event{}}
}

// add restores a letter's event with the given Record, or says why it has no place in the pipeline as that now is.
// It returns the event's plugin, or nil for the start.
func (r *resumption) add(l *dlq.Letter, record int32) (*stageRunner, error) {
	e, err := r.worker.pass.arena.Restore(event.View(l.Event))
	if err != nil {
		return nil, err
	}
	e.Record = record
	if l.Kind == "" {
		r.fresh = append(r.fresh, e)
		return nil, nil
	}
	at, err := r.find(l)
	if err != nil {
		return nil, err
	}
	if at.Kind == abi.Filter {
		err = r.bind(e, l.Routes)
	}
	if err == nil {
		err = checkConditions(at, e, l)
	}
	if err != nil {
		return nil, err
	}
	r.waiting[at] = append(r.waiting[at], e)
	return at, nil
}

// keyOf returns the key of a letter's plugin. Letters that have none were written while keys and ids were the same.
func keyOf(l *dlq.Letter) string { return cmp.Or(l.Key, l.Plugin) }

func (r *resumption) find(l *dlq.Letter) (*stageRunner, error) {
	runners := r.worker.runners
	i := slices.IndexFunc(runners, func(s *stageRunner) bool { return s.Key == keyOf(l) })
	if i >= 0 && runners[i].Name == l.Name && string(runners[i].Kind) == l.Kind {
		return runners[i], nil
	}
	i = slices.IndexFunc(runners, func(s *stageRunner) bool { return s.ID == l.Plugin })
	switch {
	case i < 0:
		return nil, fmt.Errorf("the pipeline no longer has a plugin with the id %q", l.Plugin)
	case runners[i].Name != l.Name || string(runners[i].Kind) != l.Kind:
		return nil, fmt.Errorf("the id %q named the %s %s, and now names the %s %s", l.Plugin, l.Kind, l.Name, runners[i].Kind, runners[i].Name)
	}
	return nil, fmt.Errorf("the %s that had the id %q is gone, and another has taken the id; put the block back to deliver its letters", l.Kind, l.Plugin)
}

// bind gives an event the routes that earlier switches chose for it.
func (r *resumption) bind(e *event.Event, routes []string) error {
	var bound []*output
	for _, route := range routes {
		key, guard := splitRoute(route)
		i := slices.IndexFunc(r.worker.outputs, func(o *output) bool { return o.Key == key })
		if i < 0 {
			return fmt.Errorf("the event is bound for the output %q, which the pipeline no longer has", key)
		}
		o := r.worker.outputs[i]
		if guard != "" && guard != o.guard && !o.isReachedBy(e) {
			return fmt.Errorf("the event is bound for the output %q, whose case it no longer meets", o.ID)
		}
		bound = append(bound, o)
	}
	r.worker.pass.routes.add([]*event.Event{e}, bound)
	return nil
}

// checkConditions refuses an event that the stage, as it is now written, would not be given.
// A filter's own when is left to the filter, which then lets the event go by.
func checkConditions(at *stageRunner, e *event.Event, l *dlq.Letter) error {
	isSameCase := l.Guard == at.guard
	if l.Guard == "" {
		// All that such a letter tells is whether it was in the output's case.
		isSameCase = at.Kind == abi.Filter || slices.Contains(l.Routes, at.Key)
	}
	if !isSameCase && !at.isReachedBy(e) {
		return fmt.Errorf("the event does not meet the case that the %s %q is now in", at.Kind, at.ID)
	}
	if at.Kind == abi.Output && at.when != nil && !at.when(e) {
		return fmt.Errorf("the event does not meet the condition of the output %q", at.ID)
	}
	return nil
}

// isReachedBy reports whether the switches around the stage would send e to it.
func (r *stageRunner) isReachedBy(e *event.Event) bool {
	return !slices.ContainsFunc(r.within, func(c enclosingCase) bool { return c.within.choose(e) != c.branch })
}

// run takes the events the rest of the way, and returns how many came out of the filters. give passes them to an output.
func (r *resumption) run(ctx context.Context, give func(*output, []*event.Event)) int {
	r.worker.pass.census.forget()
	events := r.filter(ctx, r.worker.steps, r.fresh)
	for _, o := range r.worker.outputs {
		give(o, mergeBy(nil, o.selectEvents(events), r.waiting[o.stageRunner], recordOf))
	}
	return len(events)
}

// filter is steps.run, with the waiting events joining in at their filters.
func (r *resumption) filter(ctx context.Context, all steps, events []*event.Event) []*event.Event {
	for _, s := range all {
		switch s := s.(type) {
		case *filter:
			events = s.run(ctx, mergeBy(nil, events, r.waiting[s.stageRunner], recordOf))
		case *switchStep:
			events = slices.Clone(s.run(ctx, events))
			for _, b := range s.branches {
				joining := r.filter(ctx, b.steps, nil)
				r.worker.pass.routes.add(joining, b.outputs)
				events = mergeBy(nil, events, joining, recordOf)
			}
		}
	}
	return events
}

func recordOf(e *event.Event) int32 { return e.Record }
