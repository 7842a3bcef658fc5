package pipeline

import (
	"strings"
	"sync/atomic"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/meter"
)

// Stats counts a pipeline's events. Once it is idle, In and what filters
// emitted add up to Out and what they dropped or dead-lettered, and Abandoned.
type Stats struct {
	// Filtered counts events as they were read; Out, as they left the filters. Both rise when a batch is done.
	Filtered, Out atomic.Int64
	// Abandoned events were left for their source to replay when a shutdown ran out of time.
	Abandoned atomic.Int64
	// Lost events could not even be dead-lettered then.
	Lost         atomic.Int64
	DeadLettered atomic.Int64
	Mismatches   atomic.Int64
	// Busy is the workers' time on batches.
	Busy    meter.Timer
	Latency meter.Histogram
}

// InputStats counts one input's events.
type InputStats struct {
	Out, Truncated atomic.Int64
	Pushing        meter.Timer
}

// StageStats counts one plugin's events.
type StageStats struct {
	// Out is what a filter passed on, or an output delivered.
	In, Out               atomic.Int64
	Emitted, Dropped      atomic.Int64
	Failed, DeadLettered  atomic.Int64
	Retries, Faults       atomic.Int64
	StateLosses, LostHeld atomic.Int64
	Unhealthy             atomic.Bool
	Busy                  meter.Timer
	// Timeouts are those of the Faults in which the plugin ran out of time.
	Timeouts atomic.Int64
	// GuestMemory is the bytes of the plugin's instances, as of their last calls.
	GuestMemory atomic.Int64
	Counters    meter.Counters
	// Waiting is the part of Busy in which the plugin slept or waited for I/O; BackingOff, in which it was held back after failures.
	Waiting, BackingOff meter.Timer
	// Queueing is the workers' wait for their turn on a shared instance; Lettering, for its dead letters to be stored. They are no part of Busy.
	Queueing, Lettering meter.Timer
	Latency             meter.Histogram
	// Trouble is why an output last failed to deliver, or nil if it has delivered since.
	Trouble atomic.Pointer[string]
	// Rejections counts the events that an output has rejected since it last delivered.
	Rejections atomic.Int64
}

func (s *StageStats) noteDelivery() {
	if s.Trouble.Load() != nil || s.Rejections.Load() > 0 {
		s.Trouble.Store(nil)
		s.Rejections.Store(0)
	}
}

func (s *StageStats) noteTrouble(reason string) {
	if known := s.Trouble.Load(); known == nil || *known != reason {
		s.Trouble.Store(new(strings.Clone(reason)))
	}
}

// Intake returns the totals of every input that the pipeline has had.
func (p *Pipeline) Intake() (admitted int64, pushing time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.inputStats {
		admitted, pushing = admitted+s.Out.Load(), pushing+s.Pushing.Total()
	}
	return admitted, pushing
}
