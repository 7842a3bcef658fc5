package plugin

import (
	"strings"
	"sync/atomic"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/meter"
)

// Stats counts one plugin's events.
type Stats struct {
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
	FailureTags TagCounts
	// Waiting is the part of Busy in which the plugin slept or waited for I/O; BackingOff, in which it was held back after failures.
	Waiting, BackingOff meter.Timer
	// Queueing is the workers' wait for their turn on a shared instance; DeadLetterWait, for its dead letters to be stored. They are no part of Busy.
	Queueing, DeadLetterWait meter.Timer
	// Buffering is the workers' time on putting events in an output's buffer. Busy is then the time of its senders.
	Buffering meter.Timer
	Latency   meter.Histogram
	// LastFailure is why an output last failed to deliver, or nil if it has delivered since.
	LastFailure atomic.Pointer[string]
	// Rejections counts the events that an output has rejected since it last delivered.
	Rejections atomic.Int64
	// Rejected are those of the DeadLettered that the sweeper leaves alone, and LastRejection is the reason for the latest.
	Rejected      atomic.Int64
	LastRejection atomic.Pointer[string]
}

// NoteRejected counts a stored dead letter whose event is at fault.
func (s *Stats) NoteRejected(reason string) {
	if known := s.LastRejection.Load(); known == nil || *known != reason {
		s.LastRejection.Store(new(reason))
	}
	s.Rejected.Add(1)
}

// NoteDelivery clears LastFailure and Rejections.
func (s *Stats) NoteDelivery() {
	if s.LastFailure.Load() != nil || s.Rejections.Load() > 0 {
		s.LastFailure.Store(nil)
		s.Rejections.Store(0)
	}
}

// NoteFailure records why an output failed to deliver.
func (s *Stats) NoteFailure(reason string) {
	if known := s.LastFailure.Load(); known == nil || *known != reason {
		s.LastFailure.Store(new(strings.Clone(reason)))
	}
}
