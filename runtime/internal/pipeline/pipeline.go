package pipeline

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/queue"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/dlq"
)

// Environment is what a pipeline uses of the process around it.
type Environment struct {
	Log         zerolog.Logger
	CPUs        int
	Now         func() time.Time
	DeadLetters *dlq.Queue
	// Problems may be nil.
	Problems *problem.List
	// QueueDir is the folder of a persisted queue.
	QueueDir    string
	SyncOutputs func() error
}

// Pipeline is a running pipeline. Its queue and unchanged inputs last through reloads; its crew is replaced.
type Pipeline struct {
	Stats  Stats
	Opened time.Time

	env    Environment
	queue  *queue.Memory
	disk   *queue.Persisted // nil unless the queue is persisted
	intake intake
	crew   atomic.Pointer[crew]
	taps   atomic.Pointer[[]*Tap]

	// stop ends when the inputs are to stop.
	stop          context.Context
	stopInputs    context.CancelFunc
	closingInputs sync.WaitGroup

	mu         sync.Mutex
	liveInputs int
	inputStats []*InputStats
	failures   []error
	next       *crew
	handovers  []handover
	finished   bool
}

// Open opens the queue, makes the plugin instances and opens the inputs. Start or Discard must follow.
func Open(d *Definition, env Environment) (*Pipeline, error) {
	p := &Pipeline{env: env, Opened: time.Now()}
	p.stop, p.stopInputs = context.WithCancel(context.Background())
	crew, err := newCrew(p, d)
	if err != nil {
		return nil, err
	}
	crew.since = p.Opened
	p.crew.Store(crew)
	if err := p.openQueue(d, crew.staffing.Workers); err != nil {
		crew.close()
		return nil, err
	}
	if err := openInputs(d.Inputs); err != nil {
		crew.close()
		return nil, errors.Join(err, p.shutDisk())
	}
	return p, nil
}

// Discard undoes Open.
func (p *Pipeline) Discard() error {
	p.crew.Load().close()
	discardInputs(p.Definition().Inputs)
	return p.shutDisk()
}

// Definition returns what the pipeline runs now. It must not be changed.
func (p *Pipeline) Definition() *Definition { return p.crew.Load().definition }

// Staffing returns the pipeline's effective workers.
func (p *Pipeline) Staffing() Staffing { return p.crew.Load().staffing }

// Generation names the present definition's time in charge.
func (p *Pipeline) Generation() string { return p.crew.Load().id }

// WorkerTime returns how long all workers so far have been there, busy or not.
func (p *Pipeline) WorkerTime() time.Duration {
	c := p.crew.Load()
	return c.earlierTime + time.Since(c.since)*time.Duration(c.staffing.Workers)
}

// IsFinished reports whether the workers have stopped for good.
func (p *Pipeline) IsFinished() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.finished
}

// QueueStats returns what the queue holds.
func (p *Pipeline) QueueStats() queue.Stats { return p.intake.Stats() }

// DeadLetters returns the pipeline's dead-letter queue.
func (p *Pipeline) DeadLetters() *dlq.Queue { return p.env.DeadLetters }

// Stop stops the inputs, so that the pipeline drains.
func (p *Pipeline) Stop() { p.stopInputs() }

// Retire is Stop for a pipeline that a reload has removed.
func (p *Pipeline) Retire() {
	for _, in := range p.Definition().Inputs {
		in.retire(record.ErrRetired)
	}
	p.Stop()
}

// Stopping returns a channel that is closed once Stop has been called, or an input has failed.
func (p *Pipeline) Stopping() <-chan struct{} { return p.stop.Done() }

func (p *Pipeline) fail(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.failures = append(p.failures, err)
	p.stopInputs()
}

// Start runs the pipeline until its inputs end, one fails or Stop is called, and
// then drains. When abandon ends it gives up draining: what cannot be had again
// is dead-lettered. The channel gets the outcome.
func (p *Pipeline) Start(abandon context.Context) <-chan error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.startInputs(p.Definition().Inputs); p.liveInputs == 0 {
		p.intake.EndInput()
	}
	outcome := make(chan error, 1)
	go func() { outcome <- p.run(abandon) }()
	return outcome
}

func (p *Pipeline) run(abandon context.Context) error {
	shutDisk := p.runDisk(abandon)
	for crew := p.crew.Load(); crew != nil; crew = p.nextCrew() {
		crew.run(abandon)
		crew.close()
	}
	shutDisk()
	p.closingInputs.Wait()
	if lost := p.Stats.Lost.Load(); lost > 0 {
		p.fail(fmt.Errorf("%d events were lost, because they could not be stored", lost))
	}
	return errors.Join(p.failures...)
}
