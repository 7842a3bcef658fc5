package pipeline

import (
	"context"
	"fmt"
	"sync"
	"time"
)

const flushPeriod = time.Second

// crew is the workers of one definition, and what they share.
type crew struct {
	pipeline   *Pipeline
	definition *Definition
	staffing   Staffing
	stations   map[*Stage]*station
	workers    []*worker
	// mismatches holds the type mismatches in conditions that have been logged.
	mismatches sync.Map
}

func newCrew(p *Pipeline, d *Definition, staffing Staffing) (*crew, error) {
	c := &crew{pipeline: p, definition: d, staffing: staffing, stations: map[*Stage]*station{}}
	for _, stage := range d.Stages() {
		c.stations[stage] = newStation(stage, p.env.Log)
	}
	for number := range staffing.Workers {
		w := newWorker(c, number)
		c.workers = append(c.workers, w)
		for _, l := range w.lanes {
			if err := l.open(); err != nil {
				c.close()
				return nil, fmt.Errorf("starting %s %q: %w", l.Kind, l.ID, err)
			}
		}
	}
	return c, nil
}

// run works until the queue is closed and empty, and then flushes for the last time.
func (c *crew) run(ctx context.Context) {
	first, flushes := c.pipeline.queue.NextTicket(), false
	for _, s := range c.stations {
		s.turn = first
		flushes = flushes || s.traits.Flushes
	}
	var working sync.WaitGroup
	for _, w := range c.workers {
		working.Go(func() { w.run(ctx) })
	}
	if flushes {
		ticking, stopTicking := context.WithCancel(context.Background())
		defer stopTicking()
		go c.requestFlushes(ticking)
	}
	working.Wait()

	for _, w := range c.workers {
		w.flushFinally(ctx)
	}
}

func (c *crew) requestFlushes(ctx context.Context) {
	ticker := time.NewTicker(flushPeriod)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			for _, w := range c.workers {
				w.flushDue.Store(true)
			}
			c.pipeline.queue.Wake()
		}
	}
}

func (c *crew) close() {
	for _, w := range c.workers {
		for _, l := range w.lanes {
			if l.instance != nil && l.traits.Threadsafe {
				l.instance.Close()
			}
		}
	}
	for _, s := range c.stations {
		if s.shared != nil {
			s.shared.Close()
		}
	}
}

func (c *crew) noteMismatch(detail string) {
	c.pipeline.Stats.Mismatches.Add(1)
	if _, logged := c.mismatches.Load(detail); !logged {
		if _, logged = c.mismatches.LoadOrStore(detail, true); !logged {
			c.pipeline.env.Log.Warn().Str("condition", detail).Msg("A condition met a value of another type; further cases are only counted")
		}
	}
}
