package queue

// What buffers need of a memory queue, beyond Push and Take.

import (
	"context"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// admitFitting admits records until the queue is full, and returns how many.
func (q *Memory) admitFitting(c *record.Chunk, records []record.Record, part Part) (admitted int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for admitted < len(records) && !q.isFull() {
		part.ack.addPiece()
		admitted += q.admit(c, records[admitted:], part)
	}
	return admitted
}

// hasBacklog reports whether a complete batch is waiting to be taken.
func (q *Memory) hasBacklog() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.batches) > 1
}

func (q *Memory) awaitRoomUntil(ctx context.Context) {
	defer context.AfterFunc(ctx, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.hasRoom.Broadcast()
	})()
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.isFull() && ctx.Err() == nil {
		q.awaitRoom()
	}
}

// staysFull reports whether the queue is full even after each Take that waits has had a batch.
func (q *Memory) staysFull() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.isFull() && q.idleTakes > 0 {
		q.awaitRoom()
	}
	return q.isFull()
}

// dropOldest releases the oldest batch that waits, as if it had been delivered. It reports false if there is none.
func (q *Memory) dropOldest(dropped func(events int)) bool {
	q.mu.Lock()
	if len(q.batches) == 0 || q.batches[0].isIncomplete {
		q.mu.Unlock()
		return false
	}
	b := q.takeOldest()
	q.mu.Unlock()
	dropped(len(b.Records))
	q.Release(b)
	return true
}

func (q *Memory) takeAll() (batches []*Batch) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.batches) > 0 {
		batches = append(batches, q.takeOldest())
	}
	return batches
}

// placement says which batch a chunk that may not be divided goes in.
type placement uint8

const (
	// inAnyBatch is the batch that is filling, if the chunk fits there, and else a new one.
	inAnyBatch placement = iota
	// startsBatch is a new batch, which takes any number of chunks and does not leave before closeBatch.
	startsBatch
	// continuesBatch is the batch that startsBatch began.
	continuesBatch
)

// pushWhole admits a chunk to one batch. It reports false if the queue has been abandoned.
func (q *Memory) pushWhole(c *record.Chunk, where placement) bool {
	part := q.newPart(c) // its one pending piece is the whole chunk
	q.mu.Lock()
	defer q.mu.Unlock()
	var b *Batch
	if last := len(q.batches) - 1; last >= 0 {
		b = q.batches[last]
	}
	if where != continuesBatch && (where == startsBatch || !q.fits(b, c)) {
		q.closeLast()
		for q.mustWait() {
			q.awaitRoom()
		}
		b = nil
	}
	if q.abandoned {
		return false
	}
	if b == nil {
		b = q.newBatch()
		b.isIncomplete = where == startsBatch
	}
	q.bytes += int64(b.add(c.Data, c.Records, part))
	q.events += len(c.Records)
	q.lastBytes, q.lastEvents = len(b.Data), len(b.Records)
	q.hasWork.Signal()
	return true
}

// fits reports whether a batch, which may be nil, has room for all of a chunk.
func (q *Memory) fits(b *Batch, c *record.Chunk) bool {
	return b != nil && !b.isClosed &&
		len(b.Records)+len(c.Records) <= q.limits.BatchSize && int64(len(b.Data)+len(c.Data)) <= q.limits.batchBytes()
}

// closeBatch lets the last batch leave as it is.
func (q *Memory) closeBatch() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closeLast()
}

func (q *Memory) closeLast() {
	if last := len(q.batches) - 1; last >= 0 {
		q.batches[last].isClosed = true
		q.batches[last].isIncomplete = false
		q.hasWork.Signal()
	}
}
