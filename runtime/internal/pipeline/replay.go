package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/dlq"
)

// Replayed says what became of the dead letters that were picked.
type Replayed struct {
	// Done letters have been delivered, or dropped by a filter.
	Done int `json:"done"`
	// Failed letters are dead letters again, or still.
	Failed int `json:"failed"`
	// Refused counts, by reason, the letters that have no place in the pipeline as it now is.
	Refused map[string]int `json:"refused,omitempty"`
}

// courier takes dead letters through a pipeline. It is a worker of its own, with
// its own instances, because the others may all be waiting for it to make room.
type courier struct {
	*worker
	result Replayed
	// onDown is told of each output that takes nothing, however little it is offered.
	onDown func(output string)
}

// Replay offers each picked dead letter again to the plugin that failed it, and
// then to what follows that filter. It never blocks on an output.
func (p *Pipeline) Replay(ctx context.Context, pick func(*dlq.Letter) bool) (Replayed, error) {
	return p.crew.Load().replay(ctx, pick, func(string) {})
}

func (crew *crew) replay(ctx context.Context, pick func(*dlq.Letter) bool, onDown func(string)) (Replayed, error) {
	ctx, finish, ok := crew.beginErrand(ctx)
	if !ok {
		return Replayed{}, errors.New("the pipeline is stopping or reloading")
	}
	defer finish()

	c := &courier{worker: newWorker(crew, len(crew.workers)), onDown: onDown}
	c.ticket, c.isCourier = outOfTurn, true
	defer c.closeLanes()
	err := crew.pipeline.env.DeadLetters.Visit(ctx, crew.definition.BatchSize, func(page []dlq.Letter) ([]bool, error) {
		return c.carry(ctx, page, pick)
	})
	return c.result, err
}

// carry returns which letters of the page to remove.
func (c *courier) carry(ctx context.Context, page []dlq.Letter, pick func(*dlq.Letter) bool) ([]bool, error) {
	defer c.arena.Reset()
	taken := make([]bool, len(page))
	var fresh []*event.Event
	for i := range page {
		if !pick(&page[i]) {
			continue
		}
		var err error
		if fresh, err = c.resume(&page[i], int32(i), fresh); err != nil {
			if c.result.Refused == nil {
				c.result.Refused = map[string]int{}
			}
			c.result.Refused[err.Error()]++
		}
		taken[i] = err == nil
	}
	if !slices.Contains(taken, true) {
		return nil, nil
	}
	if err := c.openLanes(); err != nil {
		return nil, err
	}
	c.process(ctx, fresh)
	for _, output := range c.outputs {
		if output.pace.isDown {
			output.pace.isDown = false
			c.onDown(output.ID)
		}
	}
	return c.settlePage(page, taken)
}

// resume has a letter's event join the next pass where it left off, or adds it to fresh if that is the start.
func (w *worker) resume(l *dlq.Letter, order int32, fresh []*event.Event) ([]*event.Event, error) {
	at, err := w.laneFor(l)
	if err != nil {
		return fresh, err
	}
	e, err := w.arena.Restore(event.View(l.Event))
	if err != nil {
		return fresh, err
	}
	e.Order = order
	for _, id := range l.Routes {
		e.Routes += routeMark(id)
	}
	if at == nil {
		return append(fresh, e), nil
	}
	at.resumed = append(at.resumed, e)
	return fresh, nil
}

func (w *worker) laneOf(id string) *lane {
	if i := slices.IndexFunc(w.lanes, func(l *lane) bool { return l.ID == id }); i >= 0 {
		return w.lanes[i]
	}
	return nil
}

// laneFor returns nil for a letter that no plugin has seen.
func (w *worker) laneFor(l *dlq.Letter) (*lane, error) {
	if l.Kind == "" {
		return nil, nil
	}
	at := w.laneOf(l.Plugin)
	switch {
	case at == nil:
		return nil, fmt.Errorf("the pipeline no longer has a plugin with the id %q", l.Plugin)
	case at.Name != l.Name || string(at.Kind) != l.Kind:
		return nil, fmt.Errorf("the id %q named the %s %s, and now names the %s %s", l.Plugin, l.Kind, l.Name, at.Kind, at.Name)
	case at.Kind == abi.Filter:
		for _, id := range l.Routes {
			if bound := w.laneOf(id); bound == nil || bound.Kind != abi.Output {
				return nil, fmt.Errorf("the event is bound for the output %q, which the pipeline no longer has", id)
			}
		}
	}
	return at, nil
}

// settlePage stores the letters that a page gave rise to, before the old ones go.
func (c *courier) settlePage(page []dlq.Letter, taken []bool) (remove []bool, err error) {
	failed, remove := make([]bool, len(page)), slices.Clone(taken)
	var changed []letter
	for _, l := range c.letters {
		if l.order != plugin.NoRecord {
			failed[l.order] = true
			// An output's letter that still only lacks a working destination stays in its place.
			if old := &page[l.order]; old.Kind == string(abi.Output) && l.Exhausted && (old.Exhausted || l.unfinished) {
				remove[l.order] = false
				l.stage.Stats.DeadLettered.Add(1)
				continue
			}
		}
		changed = append(changed, l)
	}
	c.letters = nil
	p := c.crew.pipeline
	if _, err := p.store(changed, p.env.DeadLetters.WriteNow); err != nil {
		return nil, err
	}
	if err := p.env.SyncOutputs(); err != nil {
		return nil, err
	}
	for i := range page {
		if failed[i] {
			c.result.Failed++
		} else if taken[i] {
			c.result.Done++
		}
	}
	return remove, nil
}

// Refusals describes Refused.
func (r Replayed) Refusals() string {
	var lines []string
	for reason, count := range r.Refused {
		lines = append(lines, fmt.Sprintf("%s (%d events)", reason, count))
	}
	slices.Sort(lines)
	return strings.Join(lines, "; ")
}
