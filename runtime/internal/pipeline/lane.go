package pipeline

import (
	"context"
	"errors"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// lane is one worker's side of a stage.
type lane struct {
	*station
	worker   *worker
	instance plugin.Instance
	when     func(*event.Event) bool
	// route, for an output inside a switch, is the mark of the events bound for it.
	route string
	// resumed are events that join the batch here.
	resumed []*event.Event
	// counted is how many of those the stage's counters have seen before a reload.
	counted int
	// pace is for a courier's output.
	pace pace

	// Buffers that are reused from batch to batch.
	selected, passed []*event.Event
}

func (l *lane) open() (err error) {
	if l.traits.Threadsafe {
		l.instance, err = l.Plugin.NewInstance(l.worker.number)
		return err
	}
	if l.shared == nil {
		l.shared, err = l.Plugin.NewInstance(l.worker.number)
	}
	l.instance = l.shared
	return err
}

func (l *lane) countIn(events int) {
	l.Stats.In.Add(int64(events - l.counted))
	l.counted = 0
}

// flushPurpose returns the kind of flush that the current pass owes the plugin, if any.
func (l *lane) flushPurpose() (plugin.Purpose, bool) {
	w := l.worker
	if !l.traits.Threadsafe && !w.flushesShared {
		return plugin.Process, false
	}
	return w.flush, w.flush != plugin.Process && l.traits.Flushes
}

// call makes the worker's current call, and accounts for a fault.
func (l *lane) call(ctx context.Context) error {
	c := &l.worker.call
	err := l.instance.Call(ctx, c)
	if err == nil {
		if c.Holding >= 0 && !l.traits.Threadsafe {
			l.holding = c.Holding
		}
		return nil
	}
	l.Stats.Faults.Add(1)
	line := l.sampled.Error().Int("events", c.Given)
	var detailed interface{ Details() (stack, output string) }
	if errors.As(err, &detailed) {
		stack, output := detailed.Details()
		line.Str("stack", stack)
		if output != "" {
			line.Str("output", output)
		}
	}
	line.Str("cause", err.Error()).Msg("Plugin failed; its instance is replaced")
	return err
}

// noteLostState follows the first fault in a batch.
func (l *lane) noteLostState() {
	if l.traits.Threadsafe {
		return
	}
	l.Stats.StateLosses.Add(1)
	l.Stats.LostHeld.Add(int64(l.holding))
	l.log.Error().Int("events_held", l.holding).Msg("A stateful plugin lost its state")
	l.holding = 0
}
