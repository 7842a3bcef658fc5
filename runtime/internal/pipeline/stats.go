package pipeline

import (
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
	// LeftInBuffers counts the events that persisted buffers held when the pipeline finished.
	LeftInBuffers atomic.Int64
	// Lost events could not even be dead-lettered then.
	Lost         atomic.Int64
	DeadLettered atomic.Int64
	Mismatches   atomic.Int64
	// Busy is the workers' time on batches.
	Busy meter.Timer
	// Awaiting is the time for which the inputs' senders wait to hear that their events are safe.
	Awaiting meter.Timer
	Latency  meter.Histogram
}

// InputStats counts one input's events.
type InputStats struct {
	Out, Truncated atomic.Int64
	Pushing        meter.Timer
}

// CaseStats counts the events that go one way through a switch.
type CaseStats struct {
	// ID stays with the case through reloads, and is no plugin's.
	ID     string
	Events atomic.Int64
}

// add counts nothing if s is nil.
func (s *CaseStats) add(events int) {
	if s != nil && events > 0 {
		s.Events.Add(int64(events))
	}
}

// Intake returns the totals of every input that the pipeline has had.
func (p *Pipeline) Intake() (admitted int64, pushing time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.inputStats {
		admitted += s.Out.Load()
		pushing += s.Pushing.Total()
	}
	return admitted, pushing
}
