package pipeline

import (
	"slices"
	"sync/atomic"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// mostTappedBytes bounds the time that a worker spends on copying an event for a tap.
const mostTappedBytes = 64 << 10

// Tap asks the workers for copies of events. They never wait for it: a trace that finds no room is left out.
type Tap struct {
	// Plugin is the id of the one filter or output to watch. If it is empty, events are followed through every filter.
	Plugin string
	Traces chan<- Trace
	wanted atomic.Int64
}

// Trace is an event's way through the filters. Its events are as AppendStored writes them, or nil if too large.
type Trace struct {
	Event []byte
	Hops  []Hop
}

// Hop is what one filter did to an event.
type Hop struct {
	Plugin string
	// After is the event that goes on: the same one or, if that was replaced, the first that was emitted for it.
	After   []byte
	Emitted int
	Dropped bool
	// Reason is set if the event became a dead letter.
	Reason string
}

// Want asks for one more event, unless most are still owed.
func (t *Tap) Want(most int) {
	if t.wanted.Load() < int64(most) {
		t.wanted.Add(1)
	}
}

// Attach starts a tap.
func (p *Pipeline) Attach(t *Tap) (detach func()) {
	change := func(edit func([]*Tap) []*Tap) {
		p.mu.Lock()
		defer p.mu.Unlock()
		taps := edit(slices.Clone(p.attachedTaps()))
		p.taps.Store(&taps)
	}
	change(func(taps []*Tap) []*Tap { return append(taps, t) })
	return func() { change(func(taps []*Tap) []*Tap { return without(taps, []*Tap{t}) }) }
}

func (p *Pipeline) attachedTaps() []*Tap {
	if taps := p.taps.Load(); taps != nil {
		return *taps
	}
	return nil
}

// follower traces one event for a tap.
type follower struct {
	Trace
	tap *Tap
	// event is nil once nothing goes on.
	event  *event.Event
	reason string
}

// follow picks events, spread over the batch, for the taps on a plugin.
func (w *worker) follow(plugin string, events []*event.Event) {
	for _, t := range w.crew.pipeline.attachedTaps() {
		if t.Plugin != plugin || len(events) == 0 || t.wanted.Load() == 0 {
			continue
		}
		wanted := int(t.wanted.Swap(0))
		count := min(wanted, len(events))
		t.wanted.Add(int64(wanted - count))
		for i := range count {
			// From a moving start, or events that come in a cycle would never all show.
			e := events[i*len(events)/count+int(w.ticket%uint64(len(events)/count))]
			w.followers = append(w.followers, follower{Trace: Trace{Event: copyForTap(e)}, tap: t, event: e})
		}
	}
}

func copyForTap(e *event.Event) []byte {
	shown := *e // reading metadata changes an event
	e.Arena().Freeze()
	fields, _ := shown.Fields().Measure(mostTappedBytes)
	if metadata, _ := shown.Metadata().Measure(mostTappedBytes); fields+metadata > mostTappedBytes {
		return nil
	}
	return shown.AppendStored(nil)
}

// noteHops records what a filter did to the followed events among those that it was given.
func (w *worker) noteHops(plugin string, given []*event.Event, emitted []emission) {
	for i := range w.followers {
		f := &w.followers[i]
		if f.event == nil || !slices.Contains(given, f.event) {
			continue
		}
		hop, next := Hop{Plugin: plugin, Dropped: f.event.Dropped, Reason: f.reason}, f.event
		for _, e := range emitted {
			if e.parent == f.event && !e.event.Dropped {
				if hop.Emitted++; next.Dropped {
					next = e.event
				}
			}
		}
		if f.event = nil; !next.Dropped {
			f.event, hop.After = next, copyForTap(next)
		}
		f.Hops = append(f.Hops, hop)
	}
	w.sendTraces(plugin)
}

func (w *worker) noteLetter(e *event.Event, reason string) {
	for i := range w.followers {
		if w.followers[i].event == e {
			w.followers[i].reason = reason
		}
	}
}

// sendTraces ends the traces of the taps on a plugin.
func (w *worker) sendTraces(plugin string) {
	w.followers = slices.DeleteFunc(w.followers, func(f follower) bool {
		if f.tap.Plugin != plugin {
			return false
		}
		select {
		case f.tap.Traces <- f.Trace:
		default:
		}
		return true
	})
}
