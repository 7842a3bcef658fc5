package pipeline

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/queue"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/dlq"
)

// senderGroup is a pool's side of one output's buffer.
type senderGroup struct {
	stage   *sharedStage
	buffer  *buffer
	limits  queue.BufferLimits
	senders []*sender
	// isOpener says that this pool opened the buffer, and isKept that the pool that takes over has it too.
	isOpener bool
	isKept   atomic.Bool
	// pushTurns keeps the events of an output that is not threadsafe in queue order. It is otherwise nil.
	pushTurns *sharedInstance
	// These are the sources of what workers push, by whether it can be had again.
	replayable, unrepeatable record.Source

	// active ends when the senders are to take no more batches.
	active  context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
}

// addSenders gives each buffered output its buffer and senders. The running pool, which may be nil, lends the buffers that are kept.
func (pool *workerPool) addSenders(running *workerPool) error {
	d := pool.definition
	for _, stage := range d.Stages() {
		if stage.Buffer == nil || d.BypassesBuffers {
			continue
		}
		s := pool.stages[stage]
		g := &senderGroup{stage: s, buffer: running.bufferFor(stage), limits: stage.Buffer.BufferLimits}
		g.limits.Senders = d.Senders(stage)
		g.replayable = record.Source{Conditions: conditionsOf(s), Replayable: true}
		g.unrepeatable = record.Source{Conditions: conditionsOf(s)}
		g.active, g.stop = context.WithCancel(pool.work)
		if !s.traits.Threadsafe {
			g.pushTurns = newSharedInstance()
		}
		if g.buffer == nil {
			opened, err := pool.pipeline.openBuffer(s, g.limits)
			if err != nil {
				return err
			}
			g.buffer = opened
			g.isOpener = true
		}
		s.senders = g
		pool.groups = append(pool.groups, g)
	}

	number := pool.plan.Workers + 1 // the number between is the replayer's
	for _, g := range pool.groups {
		for range g.limits.Senders {
			s := newSender(pool, g, number)
			number++
			g.senders = append(g.senders, s)
			if err := s.output.open(); err != nil {
				return err
			}
		}
	}
	return nil
}

// bufferFor returns the pool's buffer that a stage of another definition can keep, or nil. The pool may be nil.
func (pool *workerPool) bufferFor(stage *Stage) *buffer {
	if pool == nil {
		return nil
	}
	for _, g := range pool.groups {
		if g.stage.Key == stage.Key && g.stage.Name == stage.Name && g.buffer.isPersisted == stage.Buffer.Persisted {
			return g.buffer
		}
	}
	return nil
}

func (g *senderGroup) isStopped() bool { return g.active.Err() != nil }

func (g *senderGroup) start(pool *workerPool, firstTicket uint64) {
	p := pool.pipeline
	g.pushTurns.startTurnsAt(firstTicket)
	g.buffer.SetLimits(g.limits)
	g.buffer.start.Do(func() { g.buffer.Start(p.abandon, p.fail) })
	context.AfterFunc(g.active, g.buffer.Batches().Wake)
	var workers []*worker
	for _, s := range g.senders {
		workers = append(workers, s.worker)
		g.running.Go(func() { s.run(pool.work) })
	}
	if g.stage.traits.Flushes {
		g.running.Go(func() { requestFlushes(g.active, workers, g.buffer.Batches()) })
	}
}

// drain returns when the buffer is empty or the group has been stopped, and the senders have finished their batches.
func (g *senderGroup) drain() {
	g.buffer.AwaitEmpty(g.active)
	g.stop()
	g.running.Wait()
}

// drainBuffers follows the workers' final flush. The caller holds the token for replays.
func (pool *workerPool) drainBuffers() {
	if len(pool.groups) == 0 {
		return
	}
	// Senders may be waiting for room for dead letters. Only their outputs can still take any.
	sweeping, stopSweeping := context.WithCancel(pool.work)
	var sweeper, draining sync.WaitGroup
	sweeper.Go(func() {
		pool.sweep(sweeping, func(ctx context.Context, r *replayer) error {
			pick := r.pick
			r.pick = func(l *dlq.Letter) bool { return pool.isBuffered(keyOf(l)) && pick(l) }
			return r.run(ctx)
		})
	})
	for _, g := range pool.groups {
		draining.Go(g.drain)
	}
	draining.Wait()
	stopSweeping()
	sweeper.Wait()
	for _, g := range pool.groups {
		for _, s := range g.senders {
			s.flush(pool.work, plugin.FinalFlush)
		}
	}
}

func (pool *workerPool) isBuffered(key string) bool {
	return slices.ContainsFunc(pool.groups, func(g *senderGroup) bool { return g.stage.Key == key })
}
