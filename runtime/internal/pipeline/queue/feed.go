package queue

import (
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/seglog"
)

// replayWindow bounds the events that a kill can cause to be delivered twice.
const replayWindow = 65536

// feed reads durable entries into the memory queue, until there will be no more or the queue is abandoned.
func (q *Persisted) feed() error {
	cursor := q.log.Cursor()
	var reader entryReader
	var chunk record.Chunk
	var fed atomic.Int64
	for {
		ref, data, err := q.nextEntry(cursor)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = reader.read(data, &chunk)
		}
		if err != nil {
			return fmt.Errorf("reading the persisted queue: %w", err)
		}
		q.mu.Lock()
		q.unreleasedEvents += int(ref.Weight())
		chunk.Urgent = q.releaseWaiters > 0
		q.mu.Unlock()
		chunk.Done = func(err error) {
			if err == nil { // otherwise the entry stays for the next start
				q.markDelivered(ref)
			}
		}
		if q.memory.Push(&chunk, &fed) != nil {
			return nil // the memory queue has been abandoned
		}
	}
}

// nextEntry waits for an entry that may be read. It returns io.EOF when feeding is over.
func (q *Persisted) nextEntry(cursor *seglog.Cursor) (seglog.Ref, []byte, error) {
	for {
		// These are noted before the read, so that a commit just after it is not missed.
		commits, commitsEnded := q.awaitWindow()
		if q.isAbandoned() {
			return seglog.Ref{}, nil, io.EOF
		}
		ref, data, err := cursor.Next()
		if seglog.IsOutOfDescriptors(err) {
			q.settings.Problems.Raise(cannotRead, err.Error())
			pauseBeforeRetry(q.abandoned)
			continue
		}
		q.settings.Problems.Clear(cannotRead)
		if !errors.Is(err, io.EOF) || commitsEnded {
			return ref, data, err
		}
		q.awaitCommitAfter(commits)
	}
}

// awaitWindow waits until fewer than replayWindow events are unreleased, and returns how far commits have got.
func (q *Persisted) awaitWindow() (commits int, commitsEnded bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.unreleasedEvents >= replayWindow && !q.isAbandoned() {
		q.awaitRelease()
	}
	return q.commits, q.commitsEnded
}

func (q *Persisted) awaitCommitAfter(commits int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.commits == commits && !q.commitsEnded && !q.isAbandoned() {
		q.changed.Wait()
	}
}
