// Package tap streams samples of a pipeline's events, with what each filter changed.
package tap

import (
	"context"
	"encoding/json"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
)

// DefaultRate and MostRate are in events a second.
const DefaultRate, MostRate = 5, 100

// Sample is one event.
type Sample struct {
	Pipeline string `json:"pipeline"`
	// Event is as it came to the first step, with its metadata. It is null if it was too large to copy.
	Event json.RawMessage `json:"event"`
	Steps []Step          `json:"steps"`
	// Result is the event as it left the last step. It is nil if there was no step, nothing went on, or it was too large.
	Result []byte `json:"-"`
}

// Step is what one filter did. If it replaced the event, the changes lead to the first one that it emitted.
type Step struct {
	Plugin     string   `json:"plugin"`
	Changes    []Change `json:"changes"`
	Emitted    int      `json:"emitted,omitempty"`
	Dropped    bool     `json:"dropped,omitempty"`
	DeadLetter string   `json:"dead_letter,omitempty"`
	TooLarge   bool     `json:"too_large,omitempty"`
}

// Change lacks Before for a field that was added, and After for one that was removed.
type Change struct {
	Field  string          `json:"field"`
	Before json.RawMessage `json:"before,omitempty"`
	After  json.RawMessage `json:"after,omitempty"`
}

// Start has up to rate samples a second sent until ctx ends. It watches the stage with a key or, if that is empty, every filter.
func Start(ctx context.Context, p *pipeline.Pipeline, key string, rate int, samples chan<- Sample) {
	traces := make(chan pipeline.Trace, rate)
	t := &pipeline.Tap{Key: key, Traces: traces}
	for range rate {
		t.Want(rate)
	}
	context.AfterFunc(ctx, p.Attach(t))
	go func() {
		ticks, arena := time.Tick(time.Second/time.Duration(rate)), event.NewArena()
		for ctx.Err() == nil {
			select {
			case <-ctx.Done():
			case <-ticks:
				t.Want(rate)
			case trace := <-traces:
				select {
				case samples <- describe(arena, p.Definition().Name, trace):
				case <-ctx.Done():
				}
			}
		}
	}()
}

func describe(arena *event.Arena, pipelineName string, trace pipeline.Trace) Sample {
	defer arena.Reset()
	sample := Sample{Pipeline: pipelineName, Event: trace.Event, Steps: []Step{}}
	before, _ := arena.ParseJSON(event.View(trace.Event))
	for _, hop := range trace.Hops {
		step := Step{Plugin: hop.Plugin, Changes: []Change{}, Emitted: hop.Emitted, Dropped: hop.Dropped && hop.Reason == "", DeadLetter: hop.Reason}
		after, _ := arena.ParseJSON(event.View(hop.After))
		if before.Exists() && after.Exists() {
			step.Changes = appendChanges(step.Changes, nil, before, after)
		} else {
			step.TooLarge = !hop.Dropped || hop.Emitted > 0
		}
		sample.Steps = append(sample.Steps, step)
		sample.Result = hop.After
		before = after
	}
	return sample
}

func appendChanges(changes []Change, path event.Path, before, after event.Value) []Change {
	if before.Kind() != abi.Object || after.Kind() != abi.Object {
		if c := (Change{path.String(), encode(before), encode(after)}); string(c.Before) != string(c.After) {
			return append(changes, c)
		}
		return changes
	}
	for key, member := range after.All() {
		changes = appendChanges(changes, append(path, key), before.Get(key), member)
	}
	for key, member := range before.All() {
		if after.Get(key).Kind() == abi.Missing {
			changes = appendChanges(changes, append(path, key), member, event.Value{})
		}
	}
	return changes
}

func encode(v event.Value) []byte {
	if v.Kind() == abi.Missing {
		return nil
	}
	return v.AppendJSON(nil)
}
