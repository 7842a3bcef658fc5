package pipeline

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/queue"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

const flushPeriod = time.Second

// workerPool is the workers of one definition, and what they share. A reload replaces it.
type workerPool struct {
	id         string
	pipeline   *Pipeline
	definition *Definition
	plan       WorkerPlan
	stages     map[*Stage]*sharedStage
	workers    []*worker
	groups     []*senderGroup
	// since is when the pool took over, and earlierTime the workers' time of the pools before it.
	since       time.Time
	earlierTime time.Duration
	// mismatches holds the type mismatches in conditions that have been logged.
	mismatches sync.Map

	// work ends when the workers must stop waiting, for a reload or because a stop has given up.
	work      context.Context
	interrupt context.CancelCauseFunc
	// background ends when the workers stop, and with it flushes, sweeps and replays.
	background     context.Context
	stopBackground context.CancelFunc
	// replaying holds a token for the length of a replay.
	replaying chan struct{}

	// isRetiring is set once another pool waits to take over.
	isRetiring atomic.Bool
	// tookOver is closed when this pool has taken over from the one before.
	tookOver chan struct{}
}

// newWorkerPool makes the plugins' instances. The running pool, which may be nil, lends those that are kept.
func newWorkerPool(p *Pipeline, d *Definition, running *workerPool) (*workerPool, error) {
	plan, err := d.PlanWorkers(p.env.CPUs)
	if err != nil {
		return nil, err
	}
	if plan.Notice != "" {
		p.env.Log.Warn().Msg(plan.Notice)
	}
	pool := &workerPool{id: rand.Text(), pipeline: p, definition: d, plan: plan, stages: map[*Stage]*sharedStage{}, tookOver: make(chan struct{})}
	pool.replaying = make(chan struct{}, 1)
	pool.work, pool.interrupt = context.WithCancelCause(context.Background())
	pool.background, pool.stopBackground = context.WithCancel(pool.work)
	for stage, guard := range guards(d.Steps) {
		pool.stages[stage] = newSharedStage(pool, stage, guard, running.instanceOf(stage.Plugin))
	}
	err = pool.addSenders(running)
	if err == nil {
		err = pool.addWorkers()
	}
	if err != nil {
		pool.discard()
		return nil, err
	}
	return pool, nil
}

func (pool *workerPool) addWorkers() error {
	for number := range pool.plan.Workers {
		w := newWorker(pool, number)
		pool.workers = append(pool.workers, w)
		if err := w.openInstances(false); err != nil {
			return err
		}
	}
	return nil
}

// instanceOf returns the one instance that the pool has of a plugin, or nil. The pool may be nil.
func (pool *workerPool) instanceOf(wanted plugin.Plugin) *sharedInstance {
	if pool == nil || wanted.Traits().Threadsafe {
		return nil
	}
	for _, s := range pool.stages {
		if s.Plugin == wanted {
			return s.shared
		}
	}
	return nil
}

// run works until the pool retires or the queue is closed and empty, and then flushes for the last time and drains the buffers.
func (pool *workerPool) run() {
	abandon := pool.pipeline.abandon
	defer context.AfterFunc(abandon, func() {
		// The queue goes first, or inputs would refill it as the workers give up their batches.
		pool.pipeline.intake.Abandon()
		pool.interrupt(context.Cause(abandon))
	})()

	firstTicket := pool.pipeline.queue.NextTicket()
	for _, s := range pool.stages {
		s.shared.startTurnsAt(firstTicket)
	}
	for _, g := range pool.groups {
		g.start(pool, firstTicket)
	}
	var workers, background sync.WaitGroup
	for _, w := range pool.workers {
		workers.Go(func() {
			w.finishHandovers(pool.work)
			w.run(pool.work)
		})
	}
	if slices.ContainsFunc(pool.definition.Stages(), func(s *Stage) bool { return s.Plugin.Traits().Flushes }) {
		background.Go(func() { requestFlushes(pool.background, pool.workers, pool.pipeline.queue) })
	}
	background.Go(func() { pool.findParked(pool.background) })
	background.Go(func() { pool.sweep(pool.background, pool.replayInTurn) })
	workers.Wait()

	pool.stopBackground()
	background.Wait()
	pool.replaying <- struct{}{}
	for _, w := range pool.workers {
		w.flush(pool.work, outOfTurn, plugin.FinalFlush)
	}
	pool.drainBuffers()
}

func requestFlushes(ctx context.Context, workers []*worker, takenFrom *queue.Memory) {
	for retry.Sleep(ctx, flushPeriod, nil) {
		for _, w := range workers {
			w.flushDue.Store(true)
		}
		takenFrom.Wake()
	}
}

// discard closes a pool that never ran.
func (pool *workerPool) discard() {
	pool.close()
	for _, g := range pool.groups {
		if g.isOpener {
			_, _, _ = g.buffer.Close(nil) // nothing has been written to it
		}
	}
}

func (pool *workerPool) close() {
	pool.interrupt(nil)
	for _, w := range pool.workers {
		w.closeInstances()
	}
	for _, g := range pool.groups {
		for _, s := range g.senders {
			s.closeInstances()
		}
	}
	for _, s := range pool.stages {
		s.shared.release()
	}
}

func (pool *workerPool) noteMismatch(detail string) {
	pool.pipeline.Stats.Mismatches.Add(1)
	if _, isLogged := pool.mismatches.Load(detail); isLogged {
		return // the common case, which allocates nothing
	}
	if _, isLogged := pool.mismatches.LoadOrStore(detail, true); !isLogged {
		pool.pipeline.env.Log.Warn().Str("condition", detail).Msg("A condition met a value of another type; further cases are only counted")
	}
}
