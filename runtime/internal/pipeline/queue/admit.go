package queue

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/seglog"
)

const (
	// maxEntryBytes and maxEntryEvents split a large chunk, since an entry is released as a whole.
	maxEntryBytes  = 1 << 20
	maxEntryEvents = 4096
	// maxUnsyncedBytes bounds the entries that wait in memory for the disk.
	maxUnsyncedBytes = 4 << 20
)

// entry is an encoded run of a chunk's records, on its way to the disk.
type entry struct {
	data       *[]byte
	events     int
	ack        *chunkAck
	replayable bool
}

func (e *entry) storedBytes() int64 { return int64(len(*e.data)) + seglog.RecordOverhead }

// Push admits a chunk, entry by entry as there is room, and adds each entry's events
// to admitted. Its error is record.ErrFull after the chunk's MaxWait, or a *RefusedError.
func (q *Persisted) Push(c *record.Chunk, admitted *atomic.Int64) error {
	if q.isAbandoned() {
		return &RefusedError{}
	}
	source := q.sources.encode(c.Source)
	received := q.memory.now()
	ack := newChunkAck(c.Done)
	maxWait := c.MaxWait
	for rest := c.Records; len(rest) > 0; {
		n := q.entryLength(rest)
		err := q.admit(q.newEntry(source, received, c, rest[:n], ack), c.Urgent, maxWait)
		if errors.Is(err, record.ErrAbandoned) {
			return &RefusedError{Admitted: len(c.Records) - len(rest)}
		}
		if err != nil {
			return err
		}
		admitted.Add(int64(n))
		rest = rest[n:]
		maxWait = 0 // ErrFull promises that none of the chunk was admitted
	}
	ack.finishPiece(nil)
	return nil
}

func (q *Persisted) newEntry(source []byte, received time.Time, c *record.Chunk, records []record.Record, ack *chunkAck) entry {
	e := entry{data: q.buffers.Get().(*[]byte), events: len(records), ack: ack, replayable: c.Source.Replayable}
	*e.data = appendEntry((*e.data)[:0], source, received, c.Data, records)
	return e
}

// entryLength returns how many of the records go in the next entry. An entry is
// a small share of the queue, so that room comes free before the queue is empty.
func (q *Persisted) entryLength(records []record.Record) int {
	q.mu.Lock()
	defer q.mu.Unlock()
	maxEvents := maxEntryEvents
	if q.settings.MaxEvents > 0 {
		maxEvents = min(maxEvents, max(q.settings.MaxEvents/4, 1))
	}
	maxBytes := min(maxEntryBytes, q.settings.MaxBytes/4)
	return countWithin(records[:min(len(records), maxEvents)], maxBytes)
}

// admit waits for room, for at most maxWait if that is above zero, and adds the entry to the next commit.
func (q *Persisted) admit(e entry, urgent bool, maxWait time.Duration) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	expired := false
	if maxWait > 0 && !q.hasRoom(&e) {
		timer := time.AfterFunc(maxWait, func() { q.update(func() { expired = true }) })
		defer timer.Stop()
	}
	for !q.isAbandoned() && !q.hasRoom(&e) {
		if expired {
			return record.ErrFull
		}
		q.awaitRoom(&e)
	}
	if q.isAbandoned() {
		return record.ErrAbandoned
	}
	q.addToGroup(e, urgent)
	return nil
}

// addToGroup adds an entry to the next commit. The caller holds mu.
func (q *Persisted) addToGroup(e entry, urgent bool) {
	e.ack.addPiece()
	q.nextGroup = append(q.nextGroup, e)
	q.unsyncedBytes += len(*e.data)
	q.unwrittenBytes += e.storedBytes()
	q.unwrittenEvents += int64(e.events)
	if urgent || q.unsyncedBytes >= maxUnsyncedBytes/2 {
		q.commitNow = true
	}
	if q.commitNow || len(q.nextGroup) == 1 {
		q.changed.Broadcast()
	}
}

// awaitRoom cuts short the delays that keep room from coming free, and waits for a change.
func (q *Persisted) awaitRoom(e *entry) {
	if !q.commitNow && len(q.nextGroup) > 0 {
		q.commitNow = true
		q.changed.Broadcast()
	}
	if q.wouldPassLimit(e) {
		q.awaitRelease()
	} else {
		q.changed.Wait()
	}
}

func (q *Persisted) hasRoom(e *entry) bool {
	return q.unsyncedBytes < maxUnsyncedBytes && !q.wouldPassLimit(e)
}

func (q *Persisted) wouldPassLimit(e *entry) bool {
	bytes, events := q.held()
	if events == 0 {
		return false
	}
	maxEvents := int64(q.settings.MaxEvents)
	return bytes+e.storedBytes() > q.settings.MaxBytes || maxEvents > 0 && events+int64(e.events) > maxEvents
}

// held returns the bytes and events that count against the limits.
func (q *Persisted) held() (bytes, events int64) {
	stored := q.log.Outstanding()
	return stored.Bytes + q.unwrittenBytes, stored.Weight + q.unwrittenEvents
}
