package queue

import (
	"cmp"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/limits"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// defaultBatchBytes keeps a batch of large events well within a guest's default memory.
const defaultBatchBytes = 16 << 20

// Limits shape a memory queue. All but BatchBytes and BatchDelay must be above zero.
type Limits struct {
	BatchSize  int
	BatchBytes int64
	BatchDelay time.Duration
	MaxEvents  int
	MaxBytes   int64
}

func (l *Limits) batchBytes() int64 { return cmp.Or(l.BatchBytes, defaultBatchBytes) }

// Memory is a bounded queue of batches. It is safe for concurrent use.
type Memory struct {
	now     func() time.Time // gives events their time of arrival; delays use package time
	urgency *Urgency

	mu       sync.Mutex
	limits   Limits
	hasRoom  sync.Cond   // Push waits here
	hasWork  sync.Cond   // Take waits here
	dueTimer *time.Timer // wakes Take when the batch that is filling is due
	batches  []*Batch    // oldest first; only the last may still be filling
	free     []*Batch
	events   int
	bytes    int64
	tickets  uint64
	// lastBytes and lastEvents are the size of the batch that was last added to.
	lastBytes, lastEvents int

	blockedPushes int
	idleTakes     int
	inputEnded    bool
	abandoned     bool
}

// NewMemory returns an empty queue that stamps records with now.
func NewMemory(limits Limits, now func() time.Time) *Memory {
	return newMemory(limits, now, new(Urgency))
}

func newMemory(limits Limits, now func() time.Time, urgency *Urgency) *Memory {
	q := &Memory{limits: limits, now: now, urgency: urgency}
	urgency.add(q)
	q.hasRoom.L = &q.mu
	q.hasWork.L = &q.mu
	q.dueTimer = time.AfterFunc(time.Hour, q.Wake)
	q.dueTimer.Stop()
	return q
}

// Urgency returns what hurries the queue, and the memory buffers behind it.
func (q *Memory) Urgency() *Urgency { return q.urgency }

// Push admits a chunk, piece by piece as there is room, and adds each piece's events
// to admitted. Its error is record.ErrFull after the chunk's MaxWait, or a *RefusedError.
func (q *Memory) Push(c *record.Chunk, admitted *atomic.Int64) error {
	part := q.newPart(c)
	if err := q.admitAll(c, part, admitted); err != nil {
		return err
	}
	part.ack.finishPiece(nil)
	return nil
}

func (q *Memory) newPart(c *record.Chunk) Part {
	part := Part{Source: c.Source, Received: c.Received, Urgent: c.Urgent, ack: newChunkAck(c.Done)}
	if part.Received.IsZero() {
		part.Received = q.now()
	}
	return part
}

func (q *Memory) admitAll(c *record.Chunk, part Part, admitted *atomic.Int64) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if c.MaxWait > 0 && q.mustWait() {
		q.awaitRoomFor(c.MaxWait)
		if q.mustWait() {
			return record.ErrFull
		}
	}
	if q.abandoned {
		return &RefusedError{}
	}
	for rest := c.Records; len(rest) > 0; {
		for q.mustWait() {
			q.awaitRoom()
		}
		if q.abandoned {
			return &RefusedError{Admitted: len(c.Records) - len(rest)}
		}
		part.ack.addPiece()
		n := q.admit(c, rest, part)
		admitted.Add(int64(n))
		rest = rest[n:]
	}
	return nil
}

func (q *Memory) isFull() bool {
	return q.events >= q.limits.MaxEvents || q.bytes >= q.limits.MaxBytes
}

func (q *Memory) mustWait() bool { return q.isFull() && !q.abandoned }

func (q *Memory) awaitRoom() {
	q.blockedPushes++
	q.hasWork.Signal() // a batch that cannot grow need not wait out its delay
	q.hasRoom.Wait()
	q.blockedPushes--
}

func (q *Memory) awaitRoomFor(maxWait time.Duration) {
	expired := false
	timer := time.AfterFunc(maxWait, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		expired = true
		q.hasRoom.Broadcast()
	})
	defer timer.Stop()
	for q.mustWait() && !expired {
		q.awaitRoom()
	}
}

// admit moves as many records as fit, and at least one, into the last batch.
func (q *Memory) admit(c *record.Chunk, records []record.Record, part Part) int {
	b := q.fillingBatch()
	n := min(len(records), q.limits.BatchSize-len(b.Records), q.limits.MaxEvents-q.events)
	n = countWithin(records[:n], min(q.limits.MaxBytes-q.bytes, q.limits.batchBytes()-int64(len(b.Data))))
	isNew := len(b.Records) == 0
	q.bytes += int64(b.add(c.Data, records[:n], part))
	q.events += n
	q.lastBytes, q.lastEvents = len(b.Data), len(b.Records)
	if c.Urgent {
		b.due = time.Time{}
	}
	if isNew || c.Urgent || q.isComplete(b) {
		q.hasWork.Signal()
	}
	return n
}

// countWithin returns how many records fit in room bytes, plus the first that does not, so it is never 0.
func countWithin(records []record.Record, room int64) int {
	roomEnd := int64(records[0].Start) + room
	if int64(records[len(records)-1].End) <= roomEnd {
		return len(records)
	}
	return 1 + sort.Search(len(records), func(i int) bool { return int64(records[i].End) > roomEnd })
}

func (q *Memory) isComplete(b *Batch) bool {
	return b.isClosed || len(b.Records) >= q.limits.BatchSize || int64(len(b.Data)) >= q.limits.batchBytes()
}

func (q *Memory) fillingBatch() *Batch {
	if last := len(q.batches) - 1; last >= 0 && !q.isComplete(q.batches[last]) {
		return q.batches[last]
	}
	return q.newBatch()
}

func (q *Memory) newBatch() *Batch {
	var b *Batch
	if last := len(q.free) - 1; last >= 0 {
		b = q.free[last]
		q.free = q.free[:last]
	} else {
		b = q.batchLikeLast()
	}
	b.due = time.Now().Add(q.limits.BatchDelay)
	q.batches = append(q.batches, b)
	return b
}

// batchLikeLast returns an empty batch with room for a little more than the one before. Under load batches are
// much alike, and one that grew bit by bit would leave several times its size as garbage.
func (q *Memory) batchLikeLast() *Batch {
	size := q.lastBytes + q.lastBytes/16
	if size > limits.MaxReusedBuffer {
		return new(Batch) // room of that size is not kept, so a guess could only be garbage
	}
	return &Batch{Data: make([]byte, 0, size), Records: make([]record.Record, 0, q.lastEvents)}
}

// Take waits for a batch. It calls interrupted before it waits and after each Wake,
// and returns a nil batch as soon as that is true. Every return with open set, with
// or without a batch, gets the next ticket, so tickets are in queue order. Once
// the input has ended and the queue is empty, open is false.
func (q *Memory) Take(interrupted func() bool) (b *Batch, ticket uint64, open bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.idleTakes++
	defer func() { q.idleTakes-- }()
	for !interrupted() {
		if len(q.batches) == 0 && q.inputEnded {
			return nil, 0, false
		}
		b = q.takeReady()
		if b != nil {
			break
		}
		q.hasWork.Wait()
	}
	if b == nil {
		q.hasRoom.Broadcast() // staysFull may be counting on this Take
	}
	if len(q.batches) > 0 {
		q.hasWork.Signal() // another worker must take the next batch, or set the timer for it
	}
	ticket = q.tickets
	q.tickets++
	return b, ticket, true
}

func (q *Memory) takeReady() *Batch {
	if len(q.batches) == 0 || q.batches[0].isIncomplete {
		return nil
	}
	b := q.batches[0]
	holdsUpPush := q.blockedPushes > 0 && q.isFull()
	mayGrow := len(q.batches) == 1 && !q.isComplete(b) && !q.inputEnded && !q.abandoned && !holdsUpPush && !q.urgency.isSet()
	if mayGrow {
		if wait := time.Until(b.due); wait > 0 {
			q.dueTimer.Reset(wait)
			return nil
		}
	}
	return q.takeOldest()
}

func (q *Memory) takeOldest() *Batch {
	b := q.batches[0]
	q.batches = slices.Delete(q.batches, 0, 1)
	q.events -= len(b.Records)
	q.bytes -= int64(len(b.Data))
	q.hasRoom.Broadcast()
	return b
}

// Release acknowledges each part of a batch, with its Err, and recycles the batch.
func (q *Memory) Release(b *Batch) {
	for i := range b.Parts {
		b.Parts[i].ack.finishPiece(b.Parts[i].Err)
	}
	q.recycle(b)
}

// Shrink recycles a batch whose records are no longer needed. It returns one without records, to be released in its place.
func (q *Memory) Shrink(b *Batch) *Batch {
	rest := new(Batch)
	for _, part := range b.Parts {
		if part.ack != nil {
			rest.Parts = append(rest.Parts, part)
		}
	}
	q.recycle(b)
	return rest
}

func (q *Memory) recycle(b *Batch) {
	if cap(b.Data) == 0 || cap(b.Data) > limits.MaxReusedBuffer {
		return
	}
	b.reset()
	q.mu.Lock()
	defer q.mu.Unlock()
	q.free = append(q.free, b)
}

// Wake makes every waiting Take look again.
func (q *Memory) Wake() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.hasWork.Broadcast()
}

func (q *Memory) wakeOne() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.batches) > 0 {
		q.hasWork.Signal()
	}
}

// SetLimits takes effect at once, though batches already formed keep their size.
func (q *Memory) SetLimits(limits Limits) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.limits = limits
	q.hasRoom.Broadcast()
	q.hasWork.Broadcast()
}

func (q *Memory) currentLimits() Limits {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.limits
}

// Abandon makes every blocked or later Push return a *RefusedError. What has
// been admitted can still be taken, and EndInput must still be called.
func (q *Memory) Abandon() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.abandoned = true
	q.hasRoom.Broadcast()
	q.hasWork.Broadcast()
}

// EndInput says that nothing more will be pushed.
func (q *Memory) EndInput() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.inputEnded = true
	q.hasWork.Broadcast()
}

// NextTicket returns the ticket that the next Take will get.
func (q *Memory) NextTicket() uint64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.tickets
}

// Stats returns what the queue holds and may hold.
func (q *Memory) Stats() Stats {
	q.mu.Lock()
	defer q.mu.Unlock()
	return Stats{Events: int64(q.events), MaxEvents: int64(q.limits.MaxEvents), Bytes: q.bytes, MaxBytes: q.limits.MaxBytes}
}
