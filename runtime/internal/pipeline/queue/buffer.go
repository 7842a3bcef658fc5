package queue

import (
	"context"
	"math"
	"runtime"
	"sync"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// BufferLimits shape an output's buffer. All but BatchDelay must be above zero.
type BufferLimits struct {
	MaxBytes    int64
	BatchEvents int
	BatchBytes  int64
	BatchDelay  time.Duration
	// Senders is how many batches may be under way at once.
	Senders int
}

// Buffer stands between the workers, who offer it events, and the senders of one output, who take batches from Batches.
// Only one goroutine may call Start, AwaitEmpty and Close. The rest is safe for concurrent use.
type Buffer interface {
	// Start begins the work in the background. The end of abandon makes every Offer return.
	Start(abandon context.Context, onFailure func(error))
	// Offer admits as many of the chunk's records as it can, from the first, and returns how many. It
	// calls Done once, when those are safe. It gives up when ctx ends, or when whenFull says so.
	Offer(ctx context.Context, c *record.Chunk, whenFull WhenFull) (admitted int)
	Batches() *Memory
	// AwaitEmpty has batches leave at once, until all events are released or ctx ends.
	AwaitEmpty(ctx context.Context)
	// Identify returns an id that a batch keeps through a restart. It is nil for a buffer in memory.
	Identify() func(*Batch) (string, error)
	SetLimits(BufferLimits)
	Stats() Stats
	// Close follows the last Offer and Take. It gives each batch that is only in memory to leftover, which must
	// release it sooner or later. It returns how many events stay on disk, and how many could not be stored.
	Close(leftover func(*Batch)) (left, lost int64, err error)
}

// WhenFull says what an Offer does that finds no room. Its zero value waits.
type WhenFull struct {
	// Refuse has the Offer return.
	Refuse bool
	// Dropped, if set, has the oldest batches dropped, and is told of each.
	Dropped func(events int)
}

// memoryBuffer holds events that are not safe yet: a chunk's Done is called when its batches are released.
type memoryBuffer struct {
	queue *Memory

	mu sync.Mutex
	// unfinished counts the chunks that are not done.
	unfinished int
	// emptied holds at most one signal.
	emptied chan struct{}
}

// NewMemoryBuffer returns a buffer whose batches leave at once while urgency is set.
func NewMemoryBuffer(limits BufferLimits, now func() time.Time, urgency *Urgency) Buffer {
	return &memoryBuffer{queue: newMemory(limits.inMemory(), now, urgency), emptied: make(chan struct{}, 1)}
}

func (l BufferLimits) inMemory() Limits {
	return Limits{BatchSize: l.BatchEvents, BatchBytes: l.BatchBytes, BatchDelay: l.BatchDelay, MaxEvents: math.MaxInt, MaxBytes: l.MaxBytes}
}

func (b *memoryBuffer) Start(context.Context, func(error))     {}
func (b *memoryBuffer) Batches() *Memory                       { return b.queue }
func (b *memoryBuffer) Identify() func(*Batch) (string, error) { return nil }
func (b *memoryBuffer) SetLimits(limits BufferLimits)          { b.queue.SetLimits(limits.inMemory()) }

func (b *memoryBuffer) Stats() Stats {
	stats := b.queue.Stats()
	stats.MaxEvents = 0
	return stats
}

func (b *memoryBuffer) Offer(ctx context.Context, c *record.Chunk, whenFull WhenFull) (admitted int) {
	// Senders that lack only a processor go first, so that the buffer fills only when the output is slow.
	if b.queue.hasBacklog() {
		runtime.Gosched()
	}
	b.addUnfinished(1)
	done := c.Done
	tracked := *c
	tracked.Done = func(err error) {
		done(err)
		b.addUnfinished(-1)
	}
	part := b.queue.newPart(&tracked)
	defer part.ack.finishPiece(nil)
	for ctx.Err() == nil {
		admitted += b.queue.admitFitting(c, c.Records[admitted:], part)
		switch {
		case admitted == len(c.Records):
			return admitted
		case !b.queue.staysFull():
			continue
		case whenFull.Refuse:
			return admitted
		case whenFull.Dropped != nil:
			b.queue.dropOldest(whenFull.Dropped)
		default:
			b.queue.awaitRoomUntil(ctx)
		}
	}
	return admitted
}

// addUnfinished returns the new count.
func (b *memoryBuffer) addUnfinished(chunks int) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.unfinished += chunks
	if b.unfinished == 0 && chunks < 0 {
		signal(b.emptied)
	}
	return b.unfinished
}

func (b *memoryBuffer) AwaitEmpty(ctx context.Context) {
	defer b.queue.urgency.Begin()()
	for ctx.Err() == nil && b.addUnfinished(0) > 0 {
		select {
		case <-ctx.Done():
		case <-b.emptied:
		}
	}
}

func (b *memoryBuffer) Close(leftover func(*Batch)) (left, lost int64, err error) {
	b.queue.urgency.remove(b.queue)
	for _, batch := range b.queue.takeAll() {
		leftover(batch)
	}
	return 0, 0, nil
}

// signal leaves one signal in a channel that holds one.
func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
