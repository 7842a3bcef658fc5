package plugin

import (
	"math"
	"slices"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// Purpose says what a call is for.
type Purpose uint8

const (
	// Process has events.
	Process Purpose = iota
	// Flush comes each second, with no events.
	Flush
	// FinalFlush comes before the instance is closed by a reload or at exit, with no events.
	FinalFlush
)

// Verdict is what a plugin says of one event.
type Verdict uint8

// A filter's verdicts. Dropping is a mark on the event.
const (
	Matched Verdict = iota
	Unmatched
	Failed
)

// An output's verdicts.
const (
	Retryable Verdict = iota + Failed + 1
	Delivered
	Rejected
	Stalled
	// Parked sets the event aside as a dead letter that the sweeper offers again.
	Parked
)

// Call is one batch as one plugin sees it.
type Call struct {
	Purpose Purpose
	Arena   *event.Arena
	// Events starts with the Given ones. A filter adds to it through Emit.
	Events []*event.Event
	Given  int
	// Verdicts has one for each event. They start as Matched or Retryable.
	Verdicts []Verdict
	// Attempts counts the batch's retries.
	Attempts *Attempts
	// Batch outlasts Begin, since retries are of the same batch.
	Batch BatchIdentity
	// Decorate applies a filter's add_field and the like to an event. It may be nil.
	Decorate func(*event.Event)
	// Holding is how many events' worth of state the plugin says it keeps, or -1.
	Holding int
	// Interrupted says that the call's context ended during a sleep, a retry wait or I/O, which therefore failed.
	// What the plugin made of that failure says nothing about the events.
	Interrupted bool

	reasons []string // as long as Verdicts, once there is one
	tags    []notedTag
	parents []int32 // for each emitted event, the given one that it follows, or Given
}

// NoRecord is the Record and Order of an event that comes from no record of its batch.
const NoRecord = math.MaxInt32

// NoParent as the parent of an emitted event puts it at the end of the batch.
const NoParent = -1

// Begin makes c a new call.
func (c *Call) Begin(purpose Purpose, events []*event.Event, verdict Verdict) {
	c.Purpose = purpose
	c.Given = len(events)
	c.Holding = -1
	c.Interrupted = false
	c.Events = append(c.Events[:0], events...)
	c.Verdicts = slices.Grow(c.Verdicts[:0], len(events))[:len(events)]
	for i := range c.Verdicts {
		c.Verdicts[i] = verdict
	}
	c.reasons = c.reasons[:0]
	c.parents = c.parents[:0]
	c.tags = c.tags[:0]
}

// Emit adds an event that follows the one at parent, and is bound for the same outputs.
func (c *Call) Emit(e *event.Event, parent int) {
	given := c.Given
	e.Record = NoRecord
	e.Order = NoRecord
	if parent != NoParent {
		e.Record = c.Events[parent].Record
		e.Order = c.Events[parent].Order
		e.Routes = c.Events[parent].Routes
		given = parent
		if parent >= c.Given {
			given = int(c.parents[parent-c.Given])
		}
	}
	c.Events = append(c.Events, e)
	c.Verdicts = append(c.Verdicts, Matched)
	c.parents = append(c.parents, int32(given))
}

// Parents returns, for each emitted event, the index of the given event that it follows, or Given for none.
func (c *Call) Parents() []int32 { return c.parents }

// Judge sets an event's verdict and the reason for it.
func (c *Call) Judge(i int, verdict Verdict, reason string) {
	for len(c.reasons) <= i {
		c.reasons = append(c.reasons, "")
	}
	c.Verdicts[i] = verdict
	c.reasons[i] = reason
	// At once, since a guest may go on retrying within this call.
	if (verdict == Retryable || verdict == Stalled) && c.Attempts != nil {
		c.Attempts.stats.NoteFailure(reason)
	}
}

// Reason returns what Judge was last given for an event.
func (c *Call) Reason(i int) string {
	if i < len(c.reasons) {
		return c.reasons[i]
	}
	return ""
}
