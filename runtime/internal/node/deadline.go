package node

import (
	"context"
	"errors"
	"time"
)

const (
	// killGrace is how long a guest may go on running once draining has been given up, beyond half the margin.
	killGrace = 300 * time.Millisecond
	// exitGrace is how long past the time-out the process waits for its pipelines, leaving a moment of one second to exit in.
	exitGrace = 850 * time.Millisecond
)

var errStopping = errors.New("the pipeline is stopping")

// Deadline is the one schedule of a stop. Each of its contexts ends no sooner than the one before.
type Deadline struct {
	timeout time.Duration
	// stop ends when the inputs are to stop.
	stop      context.Context
	beginStop context.CancelFunc
	// giveUp ends when there is only time left to store what cannot be had again.
	giveUp context.Context
	// kill ends when guests that still run are to be ended.
	kill context.Context
	// exit ends when nothing more is waited for.
	exit context.Context
}

// NewDeadline returns the schedule of a stop that begins when stop ends. If hurry ends, draining is given up at once.
func NewDeadline(stop, hurry context.Context, timeout time.Duration) *Deadline {
	d := &Deadline{timeout: timeout}
	d.stop, d.beginStop = context.WithCancel(stop)
	d.giveUp = endAfter(hurry, d.stop, d.drainTime())
	d.kill = endAfter(context.Background(), d.giveUp, d.margin()/2+killGrace)
	d.exit = endAfter(context.Background(), d.giveUp, d.margin()+exitGrace)
	return d
}

// Draining returns a context that ends when draining is given up, which is within the time-out.
func (d *Deadline) Draining() context.Context { return d.giveUp }

// margin is the end of the time-out, which is kept for storing what is left.
func (d *Deadline) margin() time.Duration { return min(d.timeout/10, time.Second) }

func (d *Deadline) drainTime() time.Duration { return d.timeout - d.margin() }

// endAfter returns a child of parent that ends a delay after start has.
func endAfter(parent, start context.Context, delay time.Duration) context.Context {
	ctx, cancel := context.WithCancelCause(parent)
	context.AfterFunc(start, func() {
		time.AfterFunc(delay, func() { cancel(errStopping) })
	})
	return ctx
}
