package pipeline

import (
	"slices"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// maxTappedBytes bounds the time that a worker spends on copying an event for a tap.
const maxTappedBytes = 64 << 10

// tracer follows the events of one pass that taps have asked for. With no tap it does nothing.
type tracer struct {
	pipeline *Pipeline
	traces   []openTrace
}

// openTrace is a trace whose event is still on its way.
type openTrace struct {
	Trace
	tap *Tap
	// event is nil once nothing goes on.
	event *event.Event
	// reason is set when the event becomes a dead letter.
	reason string
}

// follow picks events, spread over the batch, for the taps on a stage, or on the whole pipeline if key is empty.
func (t *tracer) follow(key string, events []*event.Event, ticket uint64) {
	for _, tap := range t.pipeline.attachedTaps() {
		if tap.Key != key || len(events) == 0 || tap.wanted.Load() == 0 {
			continue
		}
		wanted := int(tap.wanted.Swap(0))
		count := min(wanted, len(events))
		tap.wanted.Add(int64(wanted - count))
		for i := range count {
			// From a moving start, or events that come in a cycle would never all show.
			e := events[i*len(events)/count+int(ticket%uint64(len(events)/count))]
			t.traces = append(t.traces, openTrace{Trace: Trace{Event: copyForTap(e)}, tap: tap, event: e})
		}
	}
}

func copyForTap(e *event.Event) []byte {
	shown := *e // reading metadata changes an event
	e.Arena().Freeze()
	fields, _ := shown.Fields().Measure(maxTappedBytes)
	metadata, _ := shown.Metadata().Measure(maxTappedBytes)
	if fields+metadata > maxTappedBytes {
		return nil
	}
	return shown.AppendStored(nil)
}

// noteHops records what a filter did to the followed events among those that it was given.
func (t *tracer) noteHops(filter *Stage, given []*event.Event, emitted []emission) {
	for i := range t.traces {
		if trace := &t.traces[i]; trace.event != nil && slices.Contains(given, trace.event) {
			trace.addHop(filter.ID, emitted)
		}
	}
	t.send(filter.Key)
}

func (t *openTrace) addHop(id string, emitted []emission) {
	hop := Hop{Plugin: id, Dropped: t.event.Dropped, Reason: t.reason}
	next := t.event
	for _, e := range emitted {
		if e.parent != t.event || e.event.Dropped {
			continue
		}
		hop.Emitted++
		if next.Dropped {
			next = e.event
		}
	}
	t.event = nil
	if !next.Dropped {
		t.event = next
		hop.After = copyForTap(next)
	}
	t.Hops = append(t.Hops, hop)
}

func (t *tracer) noteLetter(e *event.Event, reason string) {
	for i := range t.traces {
		if t.traces[i].event == e {
			t.traces[i].reason = reason
		}
	}
}

// send ends the traces of the taps on a stage, or on the whole pipeline if key is empty.
func (t *tracer) send(key string) {
	t.traces = slices.DeleteFunc(t.traces, func(trace openTrace) bool {
		if trace.tap.Key != key {
			return false
		}
		select {
		case trace.tap.Traces <- trace.Trace:
		default:
		}
		return true
	})
}
