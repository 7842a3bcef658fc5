package pipeline

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/dlq"
	"github.com/wasmpipe/wasmpipe/runtime/internal/queue"
	"github.com/wasmpipe/wasmpipe/runtime/internal/record"
)

// Environment is what a pipeline uses of the process around it.
type Environment struct {
	Log         zerolog.Logger
	CPUs        int
	Now         func() time.Time
	DeadLetters *dlq.Queue
	SyncOutputs func() error
}

// Pipeline is a running pipeline.
type Pipeline struct {
	Stats Stats

	env   Environment
	queue *queue.Memory
	crew  atomic.Pointer[crew]
	// draining is closed when a shutdown has stopped the inputs.
	draining chan struct{}
}

// Open makes the plugin instances and opens the inputs. Run must follow.
func Open(d *Definition, env Environment) (*Pipeline, error) {
	staffing, err := d.Staff(env.CPUs)
	if err != nil {
		return nil, err
	}
	if staffing.Notice != "" {
		env.Log.Warn().Msg(staffing.Notice)
	}
	p := &Pipeline{env: env, draining: make(chan struct{}), queue: queue.NewMemory(d.queueLimits(staffing.Workers), env.Now)}
	crew, err := newCrew(p, d, staffing)
	if err != nil {
		return nil, err
	}
	p.crew.Store(crew)
	for i, input := range d.Inputs {
		if err := input.Source.Open(); err != nil {
			p.crew.Load().close()
			return nil, errors.Join(fmt.Errorf("input %q: %w", input.ID, err), closeInputs(d.Inputs[:i]))
		}
	}
	return p, nil
}

// Discard undoes Open, in place of Run.
func (p *Pipeline) Discard() error {
	p.crew.Load().close()
	return closeInputs(p.crew.Load().definition.Inputs)
}

func (d *Definition) queueLimits(workers int) queue.Limits {
	limits := queue.Limits{BatchSize: d.BatchSize, BatchDelay: d.BatchDelay, MaxEvents: d.BatchSize * workers, MaxBytes: d.QueueMaxBytes}
	if d.QueueMaxEvents > 0 {
		limits.MaxEvents = min(limits.MaxEvents, d.QueueMaxEvents)
	}
	return limits
}

// Definition returns what the pipeline runs. It must not be changed.
func (p *Pipeline) Definition() *Definition { return p.crew.Load().definition }

// Staffing returns the pipeline's effective workers.
func (p *Pipeline) Staffing() Staffing { return p.crew.Load().staffing }

// QueueStats returns what the queue holds.
func (p *Pipeline) QueueStats() queue.Stats { return p.queue.Stats() }

// DeadLetters returns the pipeline's dead-letter queue.
func (p *Pipeline) DeadLetters() *dlq.Queue { return p.env.DeadLetters }

// Run runs until the inputs end, one fails or stop ends, and then drains. When
// abandon ends it gives up draining: what cannot be had again is dead-lettered.
func (p *Pipeline) Run(stop, abandon context.Context) error {
	stop, stopInputs := context.WithCancel(stop)
	defer stopInputs()
	context.AfterFunc(stop, func() { close(p.draining) })

	inputs := p.crew.Load().definition.Inputs
	failures := make([]error, len(inputs))
	var running sync.WaitGroup
	for i, input := range inputs {
		running.Go(func() {
			if err := input.Source.Run(stop, sink{p, input.Stats}); err != nil {
				failures[i] = fmt.Errorf("input %q: %w", input.ID, err)
				stopInputs()
			}
		})
	}
	go func() {
		running.Wait()
		p.queue.Close()
	}()

	p.crew.Load().run(abandon)
	p.crew.Load().close()
	if lost := p.Stats.Lost.Load(); lost > 0 {
		failures = append(failures, fmt.Errorf("%d events were lost, because they could not be dead-lettered", lost))
	}
	return errors.Join(append(failures, closeInputs(inputs))...)
}

func closeInputs(inputs []*Input) error {
	var failures []error
	for _, input := range inputs {
		if err := input.Source.Close(); err != nil {
			failures = append(failures, fmt.Errorf("closing input %q: %w", input.ID, err))
		}
	}
	return errors.Join(failures...)
}

// sink is one input's way into the queue.
type sink struct {
	pipeline *Pipeline
	stats    *InputStats
}

func (s sink) Push(c *record.Chunk) error {
	s.stats.Pushing.Start()
	defer s.stats.Pushing.Stop()
	return s.pipeline.queue.Push(c, &s.stats.Out)
}

func (s sink) SyncOutputs() error { return s.pipeline.env.SyncOutputs() }
