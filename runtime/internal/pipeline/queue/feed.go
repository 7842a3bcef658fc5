package queue

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/seglog"
)

const (
	// replayWindow bounds the events that a kill can cause to be delivered twice.
	replayWindow = 65536
	// checkpointDelay is how long delivered events gather for one checkpoint.
	checkpointDelay = 250 * time.Millisecond
)

// feed reads durable entries into the memory queue.
func (q *Persisted) feed() error {
	cursor := q.log.Cursor()
	var reader entryReader
	var chunk record.Chunk
	var fed atomic.Int64
	for {
		commits, isLast, ok := q.awaitWindow()
		if !ok {
			return nil
		}
		ref, data, err := cursor.Next()
		switch {
		case errors.Is(err, io.EOF) && isLast:
			return nil
		case errors.Is(err, io.EOF):
			q.awaitCommit(commits)
			continue
		case err == nil:
			err = reader.read(data, &chunk)
		}
		if err != nil {
			return fmt.Errorf("reading the persisted queue: %w", err)
		}
		q.mu.Lock()
		q.window += int(ref.Weight())
		chunk.Urgent = q.blocked > 0
		q.mu.Unlock()
		chunk.Done = func(err error) { q.noteDelivered(ref, err) }
		if err := q.front.Push(&chunk, &fed); err != nil {
			return err
		}
	}
}

// awaitWindow also says how things stood before the next read, so that no commit after it goes unseen.
func (q *Persisted) awaitWindow() (commits int, isLast, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.window >= replayWindow && !q.abandoned {
		q.blocked++
		q.front.Hurry()
		q.requestCheckpoint()
		q.changed.Wait()
		q.blocked--
	}
	return q.commits, q.committerDone, !q.abandoned
}

func (q *Persisted) awaitCommit(after int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.commits == after && !q.committerDone && !q.abandoned {
		q.changed.Wait()
	}
}

func (q *Persisted) noteDelivered(ref seglog.Ref, err error) {
	if err != nil {
		return // it stays for the next start
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.delivered, q.deliveredEvents = append(q.delivered, ref), q.deliveredEvents+int(ref.Weight())
	if q.blocked > 0 || q.deliveredEvents >= replayWindow/2 {
		q.requestCheckpoint()
	} else if len(q.delivered) == 1 {
		time.AfterFunc(checkpointDelay, q.requestCheckpoint)
	}
}

func (q *Persisted) requestCheckpoint() {
	select {
	case q.checkpointDue <- struct{}{}:
	default:
	}
}

// KeepReleasing forgets delivered events, until ctx ends. It runs beside Run, and for as long as workers do.
func (q *Persisted) KeepReleasing(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-q.checkpointDue:
		}
		if err := q.checkpoint(); err != nil {
			q.sampled.Error().Err(err).Msg("Cannot release delivered events from the persisted queue")
			time.Sleep(retryDelay)
			q.requestCheckpoint()
		}
	}
}

// checkpoint must not run beside itself.
func (q *Persisted) checkpoint() error {
	q.mu.Lock()
	refs, events := q.delivered, q.deliveredEvents
	q.mu.Unlock()
	if len(refs) == 0 {
		return nil
	}
	if err := q.settings.SyncOutputs(); err != nil {
		return err
	}
	for _, ref := range refs {
		q.log.Release(ref)
	}
	if err := q.log.Checkpoint(); err != nil {
		return err
	}
	q.change(func() {
		q.delivered = append([]seglog.Ref(nil), q.delivered[len(refs):]...)
		q.deliveredEvents, q.window = q.deliveredEvents-events, q.window-events
		if len(q.delivered) > 0 {
			time.AfterFunc(checkpointDelay, q.requestCheckpoint)
		}
	})
	return nil
}

// HasBacklog reports whether a folder holds a persisted queue with events in it.
func HasBacklog(dir string) bool {
	found := errors.New("found")
	return errors.Is(seglog.Scan(seglog.Dir(dir), func([]byte, uint32) error { return found }), found)
}
