package queue

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/seglog"
)

// checkpointDelay is how long delivered events gather for one checkpoint.
const checkpointDelay = 250 * time.Millisecond

// deliveredEntry is an entry's place in the log, and its time in nanoseconds.
type deliveredEntry struct {
	ref      seglog.Ref
	received int64
}

// markDelivered leaves an entry for the next checkpoint to release.
func (q *Persisted) markDelivered(e deliveredEntry) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.delivered = append(q.delivered, e)
	q.deliveredEvents += int(e.ref.Weight())
	if q.releaseWaiters > 0 || q.deliveredEvents >= q.window/2 {
		q.requestCheckpoint()
	} else if len(q.delivered) == 1 {
		time.AfterFunc(checkpointDelay, q.requestCheckpoint)
	}
}

// awaitRelease waits for a change, and meanwhile has entries delivered and
// released without their usual delays. The caller holds mu.
func (q *Persisted) awaitRelease() {
	q.releaseWaiters++
	defer q.memory.urgency.Begin()()
	q.requestCheckpoint()
	q.changed.Wait()
	q.releaseWaiters--
}

func (q *Persisted) requestCheckpoint() { signal(q.checkpointDue) }

// KeepReleasing removes delivered events from the disk, until ctx ends. It runs beside Run, and for as long as workers do.
func (q *Persisted) KeepReleasing(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
			return
		case <-q.checkpointDue:
		}
		err := q.checkpoint()
		if errors.Is(err, record.ErrOutputLost) {
			// Nothing more can be released, so the next start delivers the lost events again.
			q.update(func() { q.outputLost = err })
			q.Abandon()
			return
		}
		if err != nil {
			q.settings.Problems.Raise(cannotRelease, err.Error())
			pauseBeforeRetry(ctx.Done())
			q.requestCheckpoint()
		} else {
			q.settings.Problems.Clear(cannotRelease)
		}
	}
}

// checkpoint syncs the outputs and then durably releases the delivered entries. Only one may run at a time.
func (q *Persisted) checkpoint() error {
	q.mu.Lock()
	entries := q.delivered
	events := q.deliveredEvents
	q.mu.Unlock()
	if len(entries) == 0 {
		return nil
	}
	if err := q.settings.SyncOutputs(); err != nil {
		return err
	}
	for _, e := range entries {
		q.log.Release(e.ref)
	}
	if err := q.log.Checkpoint(); err != nil {
		return err
	}
	q.bounds.forgetReleased(entries)
	q.update(func() {
		q.delivered = slices.Clone(q.delivered[len(entries):])
		q.deliveredEvents -= events
		q.unreleasedEvents -= events
		if len(q.delivered) > 0 {
			time.AfterFunc(checkpointDelay, q.requestCheckpoint)
		}
	})
	return nil
}
