package pipeline

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// routeTable records, for one pass, which outputs inside switches each event is bound for.
// An event's Routes is 0 for none, or else its place in the table, counting from 1.
type routeTable struct{ sets []routeSet }

// routeSet is the outputs of the set at parent, and some more.
type routeSet struct {
	parent  int32
	outputs []*output
}

func (t *routeTable) reset() { t.sets = t.sets[:0] }

// add binds events for outputs, besides those that they are bound for already.
func (t *routeTable) add(events []*event.Event, outputs []*output) {
	if len(outputs) == 0 {
		return
	}
	first := len(t.sets)
	for _, e := range events {
		i := slices.IndexFunc(t.sets[first:], func(s routeSet) bool { return s.parent == e.Routes })
		if i < 0 {
			i = len(t.sets) - first
			t.sets = append(t.sets, routeSet{parent: e.Routes, outputs: outputs})
		}
		e.Routes = int32(first + i + 1)
	}
}

func (t *routeTable) isBound(e *event.Event, o *output) bool {
	for at := e.Routes; at != 0; at = t.sets[at-1].parent {
		if slices.Contains(t.sets[at-1].outputs, o) {
			return true
		}
	}
	return false
}

// stored returns an event's routes as a dead letter keeps them.
func (t *routeTable) stored(e *event.Event) (routes []string) {
	for at := e.Routes; at != 0; at = t.sets[at-1].parent {
		for _, o := range t.sets[at-1].outputs {
			routes = append(routes, storedRoute(o.Key, o.guard))
		}
	}
	return routes
}

// routeSeparator is in no id. A route without it has no guard.
const routeSeparator = "#"

func storedRoute(key, guard string) string { return key + routeSeparator + guard }

func splitRoute(route string) (key, guard string) {
	key, guard, _ = strings.Cut(route, routeSeparator)
	return key, guard
}

// enclosingCase is one branch of a switch around a stage.
type enclosingCase struct {
	within *switchStep
	branch int
}

// guards returns each stage with a digest of the conditions that lead an event to it: those
// of its cases, and of the cases before them. Filters may change an event after a switch has
// chosen for it, so the choice is trusted for as long as the guard is the same.
func guards(steps []Step) map[*Stage]string {
	found := map[*Stage]string{}
	var visit func(steps []Step, conditions [sha256.Size]byte)
	visit = func(steps []Step, conditions [sha256.Size]byte) {
		for _, step := range steps {
			if step.Stage != nil {
				found[step.Stage] = hex.EncodeToString(conditions[:6])
			}
			sofar := sha256.Sum256(conditions[:])
			for _, c := range step.Cases {
				text := "else"
				if c.When != nil {
					text = c.When.Canonical()
				}
				sofar = sha256.Sum256(append(sofar[:], text...))
				visit(c.Steps, sofar)
			}
		}
	}
	visit(steps, [sha256.Size]byte{})
	return found
}
