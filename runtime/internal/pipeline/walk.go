package pipeline

import (
	"context"
	"slices"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// step is one worker's filter or, if that is nil, switch.
type step struct {
	filter *lane
	fork   *fork
}

// fork is one worker's switch.
type fork struct {
	branches []branch
	lanes    []*lane // all that lie within
	// Buffers that are reused from batch to batch.
	orders        []int32
	joined, spare []*event.Event
}

type branch struct {
	when  func(*event.Event) bool
	steps []step
	// routes marks the events that leave the branch as bound for its outputs.
	routes string
	events []*event.Event
}

// routeMark returns what stands for an output in event.Event.Routes.
func routeMark(id string) string { return "<" + id + ">" }

// lay makes the worker's own steps and lanes. It returns the routes of the outputs among steps.
func (w *worker) lay(steps []Step, inSwitch bool) (laid []step, routes string) {
	for _, s := range steps {
		if s.Stage == nil {
			f, first := new(fork), len(w.lanes)
			for _, c := range s.Cases {
				b := branch{when: w.evaluator(c.When)}
				b.steps, b.routes = w.lay(c.Steps, true)
				f.branches = append(f.branches, b)
			}
			f.lanes = slices.DeleteFunc(slices.Clone(w.lanes[first:]), func(l *lane) bool { return l.Kind != abi.Filter })
			laid = append(laid, step{fork: f})
			continue
		}
		l := &lane{station: w.crew.stations[s.Stage], worker: w, when: w.evaluator(s.Stage.When)}
		w.lanes = append(w.lanes, l)
		if l.Kind == abi.Filter {
			laid = append(laid, step{filter: l})
			continue
		}
		w.outputs = append(w.outputs, l)
		if inSwitch {
			l.route = routeMark(l.ID)
			routes += l.route
		}
	}
	return laid, routes
}

func (w *worker) evaluator(c Condition) func(*event.Event) bool {
	if c == nil {
		return nil
	}
	return c.NewEvaluator(w.crew.noteMismatch)
}

// walk returns the events that come out of steps. It visits every step even
// with no events, since each may have a turn to pass on or something to flush.
func (w *worker) walk(ctx context.Context, steps []step, events []*event.Event) []*event.Event {
	for _, s := range steps {
		if s.filter != nil {
			events = s.filter.filter(ctx, events)
		} else {
			events = w.branchAndJoin(ctx, s.fork, events)
		}
	}
	return events
}

func (w *worker) branchAndJoin(ctx context.Context, f *fork, events []*event.Event) []*event.Event {
	f.orders, f.joined = f.orders[:0], f.joined[:0]
	for i := range f.branches {
		f.branches[i].events = f.branches[i].events[:0]
	}
	for _, e := range events {
		f.renumber(e)
		if b := f.choose(e); b != nil {
			b.events = append(b.events, e)
		} else {
			f.joined = append(f.joined, e)
		}
	}
	for _, l := range f.lanes {
		for _, e := range l.resumed {
			f.renumber(e)
		}
	}
	for i := range f.branches {
		b := &f.branches[i]
		firstLetter := len(w.letters)
		out := w.walk(ctx, b.steps, b.events)
		for j := range w.letters[firstLetter:] {
			f.restoreOrder(&w.letters[firstLetter+j].order)
		}
		if b.routes != "" {
			for _, e := range out {
				w.addRoutes(e, b.routes)
			}
		}
		if len(out) > 0 {
			f.joined, f.spare = mergeByOrder(f.spare[:0], f.joined, out), f.joined
		}
	}
	for _, e := range f.joined {
		f.restoreOrder(&e.Order)
	}
	return f.joined
}

// renumber gives the join numbers of its own, since emitted events share an Order.
func (f *fork) renumber(e *event.Event) {
	f.orders, e.Order = append(f.orders, e.Order), int32(len(f.orders))
}

func (f *fork) restoreOrder(order *int32) {
	if *order != plugin.NoRecord {
		*order = f.orders[*order]
	}
}

func (f *fork) choose(e *event.Event) *branch {
	for i := range f.branches {
		if b := &f.branches[i]; b.when == nil || b.when(e) {
			return b
		}
	}
	return nil
}

func (w *worker) addRoutes(e *event.Event, routes string) {
	if e.Routes != "" {
		w.arena.Scratch = append(append(w.arena.Scratch[:0], e.Routes...), routes...)
		routes = w.arena.Copy(w.arena.Scratch)
	}
	e.Routes = routes
}

func mergeByOrder(merged, a, b []*event.Event) []*event.Event {
	for len(a) > 0 && len(b) > 0 {
		if a[0].Order <= b[0].Order {
			merged, a = append(merged, a[0]), a[1:]
		} else {
			merged, b = append(merged, b[0]), b[1:]
		}
	}
	return append(append(merged, a...), b...)
}
