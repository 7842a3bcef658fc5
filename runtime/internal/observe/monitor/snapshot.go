// Package monitor reads a node's counters, and keeps their history. Every report is made from its snapshots.
package monitor

import (
	"slices"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/queue"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/dlq"
)

// Snapshot is a pipeline's counters at one time. It keeps no plugin alive.
type Snapshot struct {
	At   time.Time
	Name string
	// Generation is equal for snapshots with no reload between them, which have the same stages.
	Generation string
	// CPU is the whole process's time so far.
	CPU time.Duration

	Workers, BatchSize int
	BatchDelay         time.Duration
	// IsHeldToOne says that a plugin which is not threadsafe, and no setting, made Workers 1.
	IsHeldToOne, MustKeepOrder, PromisesOrder bool
	IsFinished                                bool

	In, Filtered, Out, DeadLettered, Mismatches int64
	// Delivered is the sum over the outputs, and Dropped that over the filters and outputs.
	Delivered, Dropped                  int64
	Busy, Pushing, Awaiting, WorkerTime time.Duration
	Queue                               queue.Stats
	Letters                             dlq.Stats
	Inputs                              []Input
	Stages                              []Stage
	Tallies                             Tallies
}

// Input is an input's counters.
type Input struct {
	ID, Name       string
	Out, Truncated int64
	Pushing        time.Duration
}

// Stage is a filter's or output's counters, as plugin.Stats explains them.
type Stage struct {
	ID, Name              string
	Kind                  abi.PluginKind
	Threadsafe, Unhealthy bool
	// MayDrop and MayPark say what the stage's settings do with events that it cannot deliver.
	MayDrop, MayPark     bool
	LastFailure          string
	Rejections, Rejected int64

	In, Out, Emitted, Dropped, Failed, DeadLettered          int64
	Retries, Faults, Timeouts, StateLosses, LostHeld, Memory int64
	Busy, Waiting, BackingOff, Queueing, DeadLetterWait      time.Duration
	// Buffer is nil unless the stage is an output that has one. Busy is then its senders' time, and Buffering the workers'.
	Buffer    *pipeline.BufferStats
	Buffering time.Duration
	// Live has what is too bulky to keep a history of.
	Live *plugin.Stats
}

// Take returns a pipeline's counters and tallies, and the process's CPU time.
func Take(p *pipeline.Pipeline) *Snapshot {
	s, _ := TakeCounters(p)
	s.CPU = CPUTime()
	s.Tallies = takeTallies(p.Definition())
	return s
}

// TakeCounters leaves out CPU and Tallies, which cost more, and also returns the stages that the snapshot's are of.
// It reads against the flow, so that no count is ahead of one upstream.
func TakeCounters(p *pipeline.Pipeline) (*Snapshot, []*pipeline.Stage) {
	d, plan, generation := p.Running()
	stages := d.Stages()
	s := &Snapshot{
		Name: d.Name, Generation: generation, Workers: plan.Workers, BatchSize: d.BatchSize, BatchDelay: d.BatchDelay,
		IsHeldToOne: d.Workers == 0 && len(plan.Unsafe) > 0, MustKeepOrder: d.MustKeepOrder, PromisesOrder: d.PromisesOrder, IsFinished: p.IsFinished(),
		Letters: p.DeadLetters().Stats(), Queue: p.QueueStats(), At: time.Now(),
		Out: p.Stats.Out.Load(), Filtered: p.Stats.Filtered.Load(), DeadLettered: p.Stats.DeadLettered.Load(), Mismatches: p.Stats.Mismatches.Load(),
		Busy: p.Stats.Busy.Total(), Awaiting: p.Stats.Awaiting.Total(), WorkerTime: p.WorkerTime(), Stages: make([]Stage, len(stages)),
	}
	for i, stage := range slices.Backward(stages) {
		taken := takeStage(stage, !slices.Contains(plan.Unsafe, stage.ID))
		taken.Buffer = p.BufferStats(stage)
		s.Stages[i] = taken
		s.Dropped += taken.Dropped
		if stage.Kind == abi.Output {
			s.Delivered += taken.Out
		}
	}
	for _, in := range d.Inputs {
		s.Inputs = append(s.Inputs, Input{in.ID, in.Name, in.Stats.Out.Load(), in.Stats.Truncated.Load(), in.Stats.Pushing.Total()})
	}
	s.In, s.Pushing = p.Intake()
	return s, stages
}

func takeStage(stage *pipeline.Stage, threadsafe bool) Stage {
	c := stage.Stats
	s := Stage{
		ID: stage.ID, Name: stage.Name, Kind: stage.Kind, Threadsafe: threadsafe, Unhealthy: c.Unhealthy.Load(), Live: c,
		Out: c.Out.Load(), Dropped: c.Dropped.Load(), DeadLettered: c.DeadLettered.Load(), Failed: c.Failed.Load(), Emitted: c.Emitted.Load(), In: c.In.Load(),
		Retries: c.Retries.Load(), Faults: c.Faults.Load(), Timeouts: c.Timeouts.Load(), StateLosses: c.StateLosses.Load(), LostHeld: c.LostHeld.Load(),
		Memory: c.GuestMemory.Load(), Waiting: c.Waiting.Total(), BackingOff: c.BackingOff.Total(), Queueing: c.Queueing.Total(), Busy: c.Busy.Total(),
		DeadLetterWait: c.DeadLetterWait.Total(), Rejections: c.Rejections.Load(), Rejected: c.Rejected.Load(), Buffering: c.Buffering.Total(),
	}
	if failure := c.LastFailure.Load(); failure != nil {
		s.LastFailure = *failure
	}
	onExhausted := stage.Retry.Policy.Load().OnExhausted
	s.MayDrop = onExhausted == retry.Drop || stage.Buffer != nil && stage.Buffer.WhenFull == pipeline.FullDropOldest
	s.MayPark = onExhausted == retry.DeadLetter
	return s
}

// WorkerTime returns the time that workers spent in the stage.
func (s *Stage) WorkerTime() time.Duration {
	if s.Buffer != nil {
		return s.Buffering
	}
	return s.Busy
}

// BufferFill returns the share of the buffer's limit that is used. The stage must have a buffer.
func (s *Stage) BufferFill() float64 {
	return min(float64(s.Buffer.Bytes)/float64(max(s.Buffer.MaxBytes, 1)), 1)
}

// QueueFill returns the share of the nearer of the queue's limits that is used.
func (s *Snapshot) QueueFill() float64 {
	fill := float64(s.Queue.Bytes) / float64(max(s.Queue.MaxBytes, 1))
	if s.Queue.MaxEvents > 0 {
		fill = max(fill, float64(s.Queue.Events)/float64(s.Queue.MaxEvents))
	}
	return min(fill, 1)
}
