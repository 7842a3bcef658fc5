package pipeline

import (
	"sync/atomic"

	"github.com/wasmpipe/wasmpipe/runtime/internal/meter"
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
	Busy meter.Timer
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
}
