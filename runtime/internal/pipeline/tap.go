package pipeline

import (
	"slices"
	"sync/atomic"
)

// Tap asks the workers for copies of events. They never wait for it: a trace that finds no room is left out.
type Tap struct {
	// Key is that of the one filter or output to watch. If it is empty, events are followed through every filter.
	Key    string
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
