// Package queue holds records between a pipeline's inputs and its workers, and
// forms them into batches.
//
// Workers always take from a Memory queue. Inputs push either to that, or to a
// Persisted queue, which stores their records and then pushes them on to it.
// Both kinds stop in the same two ways: EndInput lets the queue drain, and
// Abandon turns away the inputs that are still pushing when time has run out.
//
// A Buffer is the same pair between the workers and the senders of one output.
package queue

import (
	"fmt"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// RefusedError is what Push returns once the queue has been abandoned. It wraps
// record.ErrAbandoned. The chunk's Done is never called.
type RefusedError struct {
	// Admitted is how many of the chunk's records, from the first, are in the queue.
	Admitted int
}

func (e *RefusedError) Error() string {
	return fmt.Sprintf("%v (%d of the chunk's events were queued)", record.ErrAbandoned, e.Admitted)
}

func (e *RefusedError) Unwrap() error { return record.ErrAbandoned }

// Stats is a snapshot of a queue.
type Stats struct {
	Events, MaxEvents int64
	Bytes, MaxBytes   int64
	// Dir is empty unless the queue is persisted.
	Dir string
}
