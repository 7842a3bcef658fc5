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

// feeder reads durable entries into the memory queue.
type feeder struct {
	*Persisted
	cursor *seglog.Cursor
	// rebuilt is the batch of an earlier run that is being formed again. Its Events are those still to come.
	rebuilt bounds
}

// feed works until there will be no more entries, or the queue is abandoned.
func (q *Persisted) feed() error {
	f := feeder{Persisted: q, cursor: q.log.Cursor()}
	var reader entryReader
	var chunk record.Chunk
	for {
		ref, data, err := f.nextEntry()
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
		q.mu.Unlock()
		read := deliveredEntry{ref: ref, received: chunk.Received.UnixNano()}
		chunk.Done = func(err error) {
			if err == nil { // otherwise the entry stays for the next start
				q.markDelivered(read)
			}
		}
		if !f.push(&chunk) {
			return nil
		}
	}
}

// push reports false if the memory queue has been abandoned.
func (f *feeder) push(c *record.Chunk) bool {
	if f.bounds == nil {
		return f.memory.Push(c, new(atomic.Int64)) == nil
	}
	defer f.update(func() {}) // an Offer may be waiting for a batch to drop
	received := c.Received.UnixNano()
	if received > f.rebuilt.Last {
		f.endRebuilt()
	}
	where := continuesBatch
	if f.rebuilt.Events == 0 {
		where = inAnyBatch
		if found, ok := f.bounds.startingAt(received); ok && found.Events > 0 {
			f.rebuilt = found
			where = startsBatch
		}
	}
	if !f.memory.pushWhole(c, where) {
		return false
	}
	if len(c.Records) >= f.rebuilt.Events {
		f.endRebuilt()
	} else {
		f.rebuilt.Events -= len(c.Records)
	}
	return true
}

func (f *feeder) endRebuilt() {
	if f.rebuilt.Events > 0 {
		f.rebuilt = bounds{}
		f.memory.closeBatch()
	}
}

// nextEntry waits for an entry that may be read. It returns io.EOF when feeding is over.
func (f *feeder) nextEntry() (seglog.Ref, []byte, error) {
	for {
		// These are noted before the read, so that a commit just after it is not missed.
		commits, commitsEnded := f.awaitWindow()
		if f.isAbandoned() {
			return seglog.Ref{}, nil, io.EOF
		}
		ref, data, err := f.cursor.Next()
		if seglog.IsOutOfDescriptors(err) {
			f.settings.Problems.Raise(cannotRead, err.Error())
			pauseBeforeRetry(f.abandoned)
			continue
		}
		f.settings.Problems.Clear(cannotRead)
		if !errors.Is(err, io.EOF) || commitsEnded {
			return ref, data, err
		}
		if f.bounds != nil {
			f.endRebuilt()
			f.bounds.forgetExpected()
		}
		f.awaitCommitAfter(commits)
	}
}

// awaitWindow waits until the window has room, and returns how far commits have got.
// A batch that is being formed again cannot be released, so it may pass the window.
func (f *feeder) awaitWindow() (commits int, commitsEnded bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for f.unreleasedEvents >= f.window && f.rebuilt.Events == 0 && !f.isAbandoned() {
		f.awaitRelease()
	}
	return f.commits, f.commitsEnded
}

func (f *feeder) awaitCommitAfter(commits int) {
	f.update(func() { f.hasReadAll = f.commits == commits })
	f.mu.Lock()
	defer f.mu.Unlock()
	for f.commits == commits && !f.commitsEnded && !f.isAbandoned() {
		f.changed.Wait()
	}
}
