package pipeline

import (
	"context"
	"crypto/rand"
	"sync"
	"sync/atomic"
	"time"
)

const flushPeriod = time.Second

// crew is the workers of one definition, and what they share.
type crew struct {
	id         string
	pipeline   *Pipeline
	definition *Definition
	staffing   Staffing
	stations   map[*Stage]*station
	workers    []*worker
	// since is when the crew took charge, after earlier ones had had earlierTime of workers' time.
	since       time.Time
	earlierTime time.Duration
	// mismatches holds the type mismatches in conditions that have been logged.
	mismatches sync.Map

	// onDuty ends when the workers have stopped, and with it any errand beside them.
	onDuty  context.Context
	endDuty context.CancelFunc
	errand  sync.Mutex

	// working ends when the workers must stop waiting, for a reload or because a shutdown has given up.
	working   context.Context
	interrupt context.CancelCauseFunc
	retiring  atomic.Bool
	inCharge  chan struct{}
	heirs     map[string]*Stage
}

func newCrew(p *Pipeline, d *Definition) (*crew, error) {
	staffing, err := d.Staff(p.env.CPUs)
	if err != nil {
		return nil, err
	}
	if staffing.Notice != "" {
		p.env.Log.Warn().Msg(staffing.Notice)
	}
	c := &crew{id: rand.Text(), pipeline: p, definition: d, staffing: staffing, stations: map[*Stage]*station{}, inCharge: make(chan struct{})}
	c.working, c.interrupt = context.WithCancelCause(context.Background())
	c.onDuty, c.endDuty = context.WithCancel(context.Background())
	for _, stage := range d.Stages() {
		c.stations[stage] = newStation(stage, p.env.Log)
	}
	for number := range staffing.Workers {
		w := newWorker(c, number)
		c.workers = append(c.workers, w)
		if err := w.openLanes(); err != nil {
			c.close()
			return nil, err
		}
	}
	return c, nil
}

// run works until the crew retires or the queue is closed and empty, and then flushes for the last time.
func (c *crew) run(abandon context.Context) {
	ctx := c.working
	defer context.AfterFunc(abandon, func() { c.interrupt(context.Cause(abandon)) })()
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
		go c.requestFlushes(c.onDuty)
	}
	if c.definition.SweepPeriod > 0 {
		go c.sweep(c.onDuty)
	}
	// An errand may hold a shared instance that a worker needs in order to stop.
	defer context.AfterFunc(ctx, c.endDuty)()
	working.Wait()
	c.endDuty()
	c.errand.Lock()
	defer c.errand.Unlock()

	for _, w := range c.workers {
		w.flushFinally(ctx)
	}
}

// beginErrand returns a context for work beside the workers, unless they have stopped.
func (c *crew) beginErrand(ctx context.Context) (_ context.Context, finish func(), ok bool) {
	c.errand.Lock()
	if c.onDuty.Err() != nil {
		c.errand.Unlock()
		return nil, nil, false
	}
	ctx, cancel := context.WithCancel(ctx)
	unwatch := context.AfterFunc(c.onDuty, cancel)
	return ctx, func() {
		unwatch()
		cancel()
		c.errand.Unlock()
	}, true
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
	c.endDuty()
	for _, w := range c.workers {
		w.closeLanes()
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
