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
	DeadLetters DeadLetterQueue
	// Problems may be nil.
	Problems *problem.List
	// QueueDir is the folder of a persisted queue.
	QueueDir string
	// BuffersDir has a folder for each persisted buffer, named by its output's Stage.Key.
	BuffersDir string
	// SyncOutputs makes durable what outputs have written to files. It may be nil.
	SyncOutputs func() error
	// SaveKeys makes durable which block has which Stage.Key. It is called before a key is stored, and may be nil.
	SaveKeys func() error
}

// DeadLetterQueue is what a pipeline uses of a dlq.Queue.
type DeadLetterQueue interface {
	Write(ctx context.Context, letters []dlq.Letter) error
	WriteNow(letters []dlq.Letter) error
	WriteFitting(letters []dlq.Letter) (written int, err error)
	Visit(ctx context.Context, pageSize int, visit func(page []dlq.Letter) (remove []bool, err error)) error
	Stats() dlq.Stats
	Dir() string
	Summary() (dlq.Summary, error)
	LetterAt(at dlq.Place) (dlq.Letter, error)
}

// Pipeline is a running pipeline. Its queue and unchanged inputs last through reloads; its worker pool is replaced.
type Pipeline struct {
	Stats  Stats
	Opened time.Time

	env      Environment
	problems problem.Reporter
	// Inputs push to intake, and workers take from queue. They are the same unless persisted stands between them.
	intake    intake
	persisted *queue.Persisted
	queue     *queue.Memory
	pool      atomic.Pointer[workerPool]
	taps      atomic.Pointer[[]*Tap]

	// stop ends when the inputs are to stop, and abandon when draining is given up.
	stop          context.Context
	stopInputs    context.CancelFunc
	abandon       context.Context
	closingInputs sync.WaitGroup
	refused       refusedChunks
	handovers     handoverList

	mu         sync.Mutex
	liveInputs int
	inputStats []*InputStats
	failures   []error
	// pending is a reload that waits for the running pool to retire.
	pending    *Change
	isFinished bool
}

// Open opens the queue, makes the plugin instances and opens the inputs. Start or Discard must follow.
func Open(d *Definition, env Environment) (*Pipeline, error) {
	for _, optional := range []*func() error{&env.SyncOutputs, &env.SaveKeys} {
		if *optional == nil {
			*optional = func() error { return nil }
		}
	}
	p := &Pipeline{env: env, problems: env.Problems.For(d.Name, "", env.Log), Opened: time.Now()}
	p.stop, p.stopInputs = context.WithCancel(context.Background())
	p.queue = queue.NewMemory(d.memoryLimits(1), env.Now)
	pool, err := newWorkerPool(p, d, nil)
	if err != nil {
		return nil, err
	}
	pool.since = p.Opened
	p.pool.Store(pool)
	if err := p.openQueue(d, pool.plan.Workers); err != nil {
		pool.discard()
		return nil, err
	}
	if err := openInputs(d.Inputs); err != nil {
		pool.discard()
		return nil, errors.Join(err, p.closePersisted())
	}
	return p, nil
}

// Discard undoes Open.
func (p *Pipeline) Discard() error {
	p.pool.Load().discard()
	discardInputs(p.Definition().Inputs)
	return p.closePersisted()
}

// Start runs the pipeline until its inputs end, one fails or Stop is called, and
// then drains. When abandon ends it gives up draining: what cannot be had again
// is dead-lettered. The channel gets the outcome.
func (p *Pipeline) Start(abandon context.Context) <-chan error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.abandon = abandon
	p.startInputs(p.Definition().Inputs)
	if p.liveInputs == 0 {
		p.intake.EndInput()
	}
	outcome := make(chan error, 1)
	go func() { outcome <- p.run() }()
	return outcome
}

func (p *Pipeline) run() error {
	defer context.AfterFunc(p.abandon, p.intake.Abandon)()
	closePersisted := p.runPersisted()
	for pool := p.pool.Load(); pool != nil; pool = p.nextPool(pool) {
		pool.run()
		pool.close()
	}
	closePersisted()
	p.closingInputs.Wait()
	if lost := p.Stats.Lost.Load(); lost > 0 {
		p.fail(fmt.Errorf("%d events were lost, because they could not be stored", lost))
	}
	return errors.Join(p.failures...)
}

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

func (p *Pipeline) isAbandoned() bool { return p.abandon.Err() != nil }

func (p *Pipeline) fail(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.failures = append(p.failures, err)
	p.stopInputs()
}

// Definition returns what the pipeline runs now. It must not be changed.
func (p *Pipeline) Definition() *Definition { return p.pool.Load().definition }

// WorkerPlan returns the pipeline's effective workers.
func (p *Pipeline) WorkerPlan() WorkerPlan { return p.pool.Load().plan }

// Generation returns a text that changes whenever a reload replaces the definition.
func (p *Pipeline) Generation() string { return p.pool.Load().id }

// Running returns Definition, WorkerPlan and Generation, with no reload between them.
func (p *Pipeline) Running() (*Definition, WorkerPlan, string) {
	pool := p.pool.Load()
	return pool.definition, pool.plan, pool.id
}

// WorkerTime returns how long all workers so far have been there, busy or not.
func (p *Pipeline) WorkerTime() time.Duration {
	pool := p.pool.Load()
	return pool.earlierTime + time.Since(pool.since)*time.Duration(pool.plan.Workers)
}

// IsFinished reports whether the workers have stopped for good.
func (p *Pipeline) IsFinished() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.isFinished
}

// QueueStats returns what the queue holds.
func (p *Pipeline) QueueStats() queue.Stats { return p.intake.Stats() }

// DeadLetters returns the pipeline's dead-letter queue.
func (p *Pipeline) DeadLetters() DeadLetterQueue { return p.env.DeadLetters }
