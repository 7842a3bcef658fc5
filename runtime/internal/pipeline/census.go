package pipeline

import (
	"fmt"
	"slices"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

const (
	// maxSamples is the most values of a field that a census tells apart.
	maxSamples = 8
	// minScreened is the fewest events that are worth a census.
	minScreened = 4
)

// census knows the distinct values that a field has among the events at hand. A large pipeline tests a
// few fields, such as a type, hundreds of times. Each such test then runs once for a value, not once for an event.
type census struct {
	fields map[string]*fieldCensus
	// events are those at hand. round counts the times that they have changed.
	events []*event.Event
	round  uint64
}

type fieldCensus struct {
	reader *event.Reader
	// round is that in which the rest was found.
	round uint64
	// samples has an event for each of values, unless isVaried says that there are too many.
	samples  []*event.Event
	values   []event.Value
	isVaried bool
}

// screen is a Condition's Screen, with the census of its field.
type screen struct {
	field  *fieldCensus
	allows func(*event.Event) bool
}

// newScreen returns nil if the condition is nil or has no screen.
func (c *census) newScreen(condition Condition) *screen {
	if condition == nil {
		return nil
	}
	path, allows := condition.Screen()
	if allows == nil {
		return nil
	}
	// Unlike the path as a reference, this tells apart any keys.
	name := fmt.Sprintf("%q", []string(path))
	if c.fields == nil {
		c.fields = map[string]*fieldCensus{}
	}
	if c.fields[name] == nil {
		c.fields[name] = &fieldCensus{reader: event.NewReader(path)}
	}
	return &screen{field: c.fields[name], allows: allows}
}

// forget must be called when events may be edited, or a slice of them refilled.
func (c *census) forget() { c.events = nil }

// rulesOut reports whether the screen, which may be nil, shows that its condition holds for none of the events.
func (c *census) rulesOut(s *screen, events []*event.Event) bool {
	if s == nil || len(events) < minScreened || s.allows(events[0]) {
		return false
	}
	if len(c.events) != len(events) || &c.events[0] != &events[0] {
		c.events = events
		c.round++
	}
	if s.field.round != c.round {
		s.field.round = c.round
		s.field.take(events)
	}
	// The first sample is the first event.
	return !s.field.isVaried && !slices.ContainsFunc(s.field.samples[1:], s.allows)
}

func (f *fieldCensus) take(events []*event.Event) {
	f.samples = f.samples[:0]
	f.values = f.values[:0]
	f.isVaried = false
	for _, e := range events {
		v := f.reader.Get(e)
		if f.has(v) {
			continue
		}
		if len(f.values) == maxSamples {
			f.isVaried = true
			break
		}
		f.samples = append(f.samples, e)
		f.values = append(f.values, v)
	}
}

func (f *fieldCensus) has(v event.Value) bool {
	for _, known := range f.values {
		if isSameScalar(known, v) || isSameList(known, v) {
			return true
		}
	}
	return false
}

func isSameScalar(a, b event.Value) bool {
	switch kind := a.Kind(); {
	case kind != b.Kind():
		return false
	case kind == abi.String || kind == abi.Number:
		return a.Text() == b.Text()
	default:
		return kind <= abi.True
	}
}

func isSameList(a, b event.Value) bool {
	if a.Kind() != abi.Array || b.Kind() != abi.Array || a.Len() != b.Len() {
		return false
	}
	for i := range a.Len() {
		if !isSameScalar(a.Index(i), b.Index(i)) {
			return false
		}
	}
	return true
}
