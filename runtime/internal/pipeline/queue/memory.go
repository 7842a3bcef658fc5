// Package queue holds records between a pipeline's inputs and its workers, and
// forms them into batches.
package queue

import (
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

const (
	// maxBatchBytes keeps a batch of large events well within a guest's default memory.
	maxBatchBytes = 16 << 20
	// keptBatchBytes is the largest buffer that is reused.
	keptBatchBytes = 4 << 20
)

// Limits shape a memory queue. All but BatchDelay must be above zero.
type Limits struct {
	BatchSize  int
	BatchDelay time.Duration
	MaxEvents  int
	MaxBytes   int64
}

// Memory is a bounded queue of batches. It is safe for concurrent use.
type Memory struct {
	now func() time.Time // stamps events; delays use the real clock

	mu       sync.Mutex
	limits   Limits
	room     sync.Cond // pushers wait here
	work     sync.Cond // takers wait here
	alarm    *time.Timer
	batches  []*Batch // oldest first; only the last may still be filling
	free     []*Batch
	events   int
	bytes    int64
	blocked  int // pushers waiting
	tickets  uint64
	isClosed bool
}

// NewMemory returns an empty queue that stamps records with now.
func NewMemory(limits Limits, now func() time.Time) *Memory {
	q := &Memory{limits: limits, now: now}
	q.room.L, q.work.L = &q.mu, &q.mu
	q.alarm = time.AfterFunc(time.Hour, q.Wake)
	q.alarm.Stop()
	return q
}

// Push admits a chunk, piece by piece as there is room, and adds each piece's size to admitted.
func (q *Memory) Push(c *record.Chunk, admitted *atomic.Int64) error {
	part := Part{Source: c.Source, Received: c.Received}
	if part.Received.IsZero() {
		part.Received = q.now()
	}
	receipt := newReceipt(c.Done)
	q.mu.Lock()
	if c.MaxWait > 0 && !q.awaitRoomFor(c.MaxWait) {
		q.mu.Unlock()
		return record.ErrFull
	}
	for rest := c.Records; len(rest) > 0; {
		for q.isFull() {
			q.awaitRoom()
		}
		part.receipt = receipt.share()
		n := q.admit(c, rest, part)
		admitted.Add(int64(n))
		rest = rest[n:]
	}
	q.mu.Unlock()
	receipt.finish(nil)
	return nil
}

func (q *Memory) isFull() bool {
	return q.events >= q.limits.MaxEvents || q.bytes >= q.limits.MaxBytes
}

func (q *Memory) awaitRoom() {
	q.blocked++
	q.work.Signal() // a batch that cannot grow need not wait out its delay
	q.room.Wait()
	q.blocked--
}

func (q *Memory) awaitRoomFor(patience time.Duration) bool {
	if !q.isFull() {
		return true
	}
	expired := false
	timer := time.AfterFunc(patience, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		expired = true
		q.room.Broadcast()
	})
	defer timer.Stop()
	for q.isFull() && !expired {
		q.awaitRoom()
	}
	return !q.isFull()
}

// admit moves as many records as fit, and at least one, into the last batch.
func (q *Memory) admit(c *record.Chunk, records []record.Record, part Part) int {
	b := q.fillingBatch()
	n := min(len(records), q.limits.BatchSize-len(b.Records), q.limits.MaxEvents-q.events)
	n = countWithin(records[:n], min(q.limits.MaxBytes-q.bytes, int64(maxBatchBytes-len(b.Data))))
	isNew := len(b.Records) == 0
	q.bytes += int64(b.add(c.Data, records[:n], part))
	q.events += n
	if c.Urgent {
		b.due = time.Time{}
	}
	if isNew || c.Urgent || q.isComplete(b) {
		q.work.Signal()
	}
	return n
}

// countWithin returns how many records it takes to use up room, or all of them.
func countWithin(records []record.Record, room int64) int {
	roomEnd := int64(records[0].Start) + room
	if int64(records[len(records)-1].End) <= roomEnd {
		return len(records)
	}
	return 1 + sort.Search(len(records), func(i int) bool { return int64(records[i].End) > roomEnd })
}

func (q *Memory) isComplete(b *Batch) bool {
	return len(b.Records) >= q.limits.BatchSize || len(b.Data) >= maxBatchBytes
}

func (q *Memory) fillingBatch() *Batch {
	if last := len(q.batches) - 1; last >= 0 && !q.isComplete(q.batches[last]) {
		return q.batches[last]
	}
	var b *Batch
	if last := len(q.free) - 1; last >= 0 {
		b, q.free = q.free[last], q.free[:last]
	} else {
		b = new(Batch)
	}
	b.due = time.Now().Add(q.limits.BatchDelay)
	q.batches = append(q.batches, b)
	return b
}

// Take waits for a batch. It returns nil instead if interrupted says so, which
// it asks again after each Wake. Every return with open set gets the next
// ticket, so tickets are in queue order. Once the queue is closed and empty, open is false.
func (q *Memory) Take(interrupted func() bool) (b *Batch, ticket uint64, open bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for !interrupted() {
		if len(q.batches) == 0 && q.isClosed {
			return nil, 0, false
		}
		if b = q.takeReady(); b != nil {
			break
		}
		q.work.Wait()
	}
	if len(q.batches) > 0 {
		q.work.Signal() // someone else must take, or time, what is left
	}
	q.tickets++
	return b, q.tickets - 1, true
}

func (q *Memory) takeReady() *Batch {
	if len(q.batches) == 0 {
		return nil
	}
	b := q.batches[0]
	if len(q.batches) == 1 && !q.isComplete(b) && !q.isClosed && (q.blocked == 0 || !q.isFull()) {
		if wait := time.Until(b.due); wait > 0 {
			q.alarm.Reset(wait)
			return nil
		}
	}
	q.batches = slices.Delete(q.batches, 0, 1)
	q.events -= len(b.Records)
	q.bytes -= int64(len(b.Data))
	q.room.Broadcast()
	return b
}

// Release acknowledges each part of a batch, with its Err, and recycles the batch.
func (q *Memory) Release(b *Batch) {
	for i := range b.Parts {
		b.Parts[i].receipt.finish(b.Parts[i].Err)
	}
	if cap(b.Data) == 0 || cap(b.Data) > keptBatchBytes {
		return
	}
	clear(b.Parts)
	b.Data, b.Records, b.Parts = b.Data[:0], b.Records[:0], b.Parts[:0]
	q.mu.Lock()
	defer q.mu.Unlock()
	q.free = append(q.free, b)
}

// Wake makes every waiting Take look again.
func (q *Memory) Wake() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.work.Broadcast()
}

// Hurry lets the batch that is filling leave without its delay.
func (q *Memory) Hurry() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if last := len(q.batches) - 1; last >= 0 {
		q.batches[last].due = time.Time{}
		q.work.Signal()
	}
}

// SetLimits takes effect at once, though batches already formed keep their size.
func (q *Memory) SetLimits(limits Limits) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.limits = limits
	q.room.Broadcast()
	q.work.Broadcast()
}

// Close says that nothing more will be pushed.
func (q *Memory) Close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.isClosed = true
	q.work.Broadcast()
}

// NextTicket returns the ticket that the next Take will get.
func (q *Memory) NextTicket() uint64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.tickets
}

// Stats is a snapshot of a queue.
type Stats struct {
	Events, MaxEvents int64
	Bytes, MaxBytes   int64
	// Dir is empty unless the queue is persisted.
	Dir string
}

// Stats returns what the queue holds and may hold.
func (q *Memory) Stats() Stats {
	q.mu.Lock()
	defer q.mu.Unlock()
	return Stats{Events: int64(q.events), MaxEvents: int64(q.limits.MaxEvents), Bytes: q.bytes, MaxBytes: q.limits.MaxBytes}
}
