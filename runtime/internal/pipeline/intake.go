package pipeline

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/queue"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// intake is the queue that inputs push to: the memory queue itself, or a persisted one that feeds it.
type intake interface {
	Push(c *record.Chunk, admitted *atomic.Int64) error
	EndInput()
	Stats() queue.Stats
}

func (p *Pipeline) openQueue(d *Definition, workers int) (err error) {
	p.queue = queue.NewMemory(d.memoryLimits(workers), p.env.Now)
	if p.intake = p.queue; !d.Persisted {
		if p.env.QueueDir != "" && queue.HasBacklog(p.env.QueueDir) {
			p.env.Log.Warn().Str("path", p.env.QueueDir).Msg(`A persisted queue still holds events; they wait there until the queue's type is "persisted" again`)
		}
		return nil
	}
	p.disk, err = queue.OpenPersisted(queue.PersistedSettings{
		Dir: p.env.QueueDir, MaxBytes: d.QueueMaxBytes, MaxEvents: d.QueueMaxEvents, SyncOutputs: p.env.SyncOutputs, Log: p.env.Log,
		Problems: p.env.Problems.For(d.Name, "", p.env.Log),
	}, p.queue)
	p.intake = p.disk
	return err
}

// frontBytes bounds the memory queue that a persisted one feeds.
const frontBytes = 64 << 20

func (d *Definition) memoryLimits(workers int) queue.Limits {
	limits := queue.Limits{BatchSize: d.BatchSize, BatchDelay: d.BatchDelay, MaxEvents: d.BatchSize * workers, MaxBytes: d.QueueMaxBytes}
	if d.Persisted {
		limits.MaxBytes = frontBytes
	} else if d.QueueMaxEvents > 0 {
		limits.MaxEvents = min(limits.MaxEvents, d.QueueMaxEvents)
	}
	return limits
}

func (p *Pipeline) resizeQueue(d *Definition, workers int) {
	if p.queue.SetLimits(d.memoryLimits(workers)); p.disk != nil {
		p.disk.SetLimits(d.QueueMaxBytes, d.QueueMaxEvents)
	}
}

// runDisk starts a persisted queue, if there is one. Call the result once the workers have stopped.
func (p *Pipeline) runDisk(abandon context.Context) (shut func()) {
	if p.disk == nil {
		return func() {}
	}
	releasing, stopReleasing := context.WithCancel(context.Background())
	released := make(chan struct{})
	go p.disk.Run(abandon, p.fail)
	go func() {
		defer close(released)
		p.disk.KeepReleasing(releasing)
	}()
	return func() {
		stopReleasing()
		<-released
		if err := p.shutDisk(); err != nil {
			p.fail(err)
		}
	}
}

func (p *Pipeline) shutDisk() error {
	if p.disk == nil {
		return nil
	}
	left, lost, err := p.disk.Close()
	p.Stats.Abandoned.Store(left)
	p.Stats.Lost.Add(lost)
	if err != nil {
		return fmt.Errorf("closing the persisted queue: %w", err)
	}
	return nil
}

// sink is one input's way into the queue.
type sink struct {
	pipeline *Pipeline
	input    *Input
}

func (s sink) Push(c *record.Chunk) error {
	in := s.input
	in.Stats.Pushing.Start()
	defer in.Stats.Pushing.Stop()
	if c.Done == nil {
		return s.pipeline.intake.Push(c, &in.Stats.Out)
	}
	tracked, done := *c, c.Done
	tracked.Done = func(err error) {
		done(err)
		in.unfinished.Done()
	}
	in.unfinished.Add(1)
	err := s.pipeline.intake.Push(&tracked, &in.Stats.Out)
	if err != nil {
		in.unfinished.Done()
	}
	return err
}

func (s sink) Abandoned() <-chan struct{} { return nil }

func (s sink) SyncOutputs() error {
	if s.pipeline.disk != nil {
		return nil // what the input has had acknowledged is in the queue
	}
	return s.pipeline.env.SyncOutputs()
}
