package pipeline

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/queue"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// intake is the queue that inputs push to: the memory queue itself, or a persisted one that feeds it.
type intake interface {
	Push(c *record.Chunk, admitted *atomic.Int64) error
	EndInput()
	Abandon()
	Stats() queue.Stats
}

// readAheadBytes bounds the memory queue that a persisted one feeds.
const readAheadBytes = 64 << 20

func (p *Pipeline) openQueue(d *Definition, workers int) (err error) {
	p.queue.SetLimits(d.memoryLimits(workers))
	if !d.Persisted {
		p.intake = p.queue
		if p.env.QueueDir != "" && queue.HasBacklog(p.env.QueueDir) {
			p.env.Log.Warn().Str("path", p.env.QueueDir).Msg(`A persisted queue still holds events; they wait there until the queue's type is "persisted" again`)
		}
		return nil
	}
	p.persisted, err = queue.OpenPersisted(queue.PersistedSettings{
		Dir: p.env.QueueDir, MaxBytes: d.QueueMaxBytes, MaxEvents: d.QueueMaxEvents, SyncOutputs: p.env.SyncOutputs,
		Log: p.env.Log, Problems: p.problems,
	}, p.queue)
	p.intake = p.persisted
	return err
}

func (d *Definition) memoryLimits(workers int) queue.Limits {
	limits := queue.Limits{BatchSize: d.BatchSize, BatchDelay: d.BatchDelay, MaxEvents: d.BatchSize * workers, MaxBytes: d.QueueMaxBytes}
	if d.Persisted {
		limits.MaxBytes = readAheadBytes
	} else if d.QueueMaxEvents > 0 {
		limits.MaxEvents = min(limits.MaxEvents, d.QueueMaxEvents)
	}
	return limits
}

func (p *Pipeline) resizeQueue(d *Definition, workers int) {
	p.queue.SetLimits(d.memoryLimits(workers))
	if p.persisted != nil {
		p.persisted.SetLimits(d.QueueMaxBytes, d.QueueMaxEvents)
	}
}

// runPersisted starts the persisted queue, if there is one. Call the result once the workers have stopped.
func (p *Pipeline) runPersisted() (finish func()) {
	if p.persisted == nil {
		return func() {}
	}
	ctx, stopReleasing := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { p.persisted.Run(p.abandon, p.fail) })
	running.Go(func() { p.persisted.KeepReleasing(ctx) })
	return func() {
		stopReleasing()
		running.Wait()
		if err := p.closePersisted(); err != nil {
			p.fail(err)
		}
	}
}

func (p *Pipeline) closePersisted() error {
	if p.persisted == nil {
		return nil
	}
	left, lost, err := p.persisted.Close()
	p.Stats.Abandoned.Store(left)
	p.noteLost(int(lost), errors.New("the persisted queue could not be written"))
	if err != nil {
		return fmt.Errorf("closing the persisted queue: %w", err)
	}
	return nil
}
