package queue

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// persistedBuffer is a persisted queue whose batches hold whole entries, so that they can be formed again after a restart.
type persistedBuffer struct {
	*Persisted
	stopReleasing context.CancelFunc
	running       sync.WaitGroup

	// offering is held for the length of an Offer, and guards the rest.
	offering sync.Mutex
	// sinceCut counts the events since the last multiple of the batch size.
	sinceCut     int
	lastReceived time.Time
}

// OpenPersistedBuffer opens or creates a buffer on disk. The limits in s are ignored.
func OpenPersistedBuffer(s PersistedSettings, limits BufferLimits, now func() time.Time) (Buffer, error) {
	s.MaxBytes = limits.MaxBytes
	q, err := OpenPersisted(s, NewMemory(limits.readAhead(), now))
	if err != nil {
		return nil, err
	}
	if q.bounds, err = loadBounds(s.Dir, s.Log); err != nil {
		return nil, errors.Join(err, q.log.Close())
	}
	b := &persistedBuffer{Persisted: q, lastReceived: q.bounds.latest()}
	b.SetLimits(limits)
	return b, nil
}

// readAhead gives the limits of the memory queue that a persisted buffer feeds, which holds one batch.
func (l BufferLimits) readAhead() Limits {
	// The batches under way count against the limit, and must leave room for new events.
	batchBytes := max(min(l.BatchBytes, l.MaxBytes/int64(l.Senders+2)), 1)
	return Limits{BatchSize: l.BatchEvents, BatchBytes: batchBytes, BatchDelay: l.BatchDelay, MaxEvents: l.BatchEvents, MaxBytes: batchBytes}
}

func (b *persistedBuffer) SetLimits(limits BufferLimits) {
	b.memory.SetLimits(limits.readAhead())
	b.update(func() {
		b.settings.MaxBytes = limits.MaxBytes
		b.window = max(replayWindow, limits.BatchEvents*(limits.Senders+2))
	})
}

func (b *persistedBuffer) Start(abandon context.Context, onFailure func(error)) {
	var releasing context.Context
	releasing, b.stopReleasing = context.WithCancel(context.Background())
	b.running.Go(func() { b.Run(abandon, onFailure) })
	b.running.Go(func() { b.KeepReleasing(releasing) })
}

func (b *persistedBuffer) Batches() *Memory { return b.memory }

func (b *persistedBuffer) Identify() func(*Batch) (string, error) { return b.bounds.identify }

func (b *persistedBuffer) Offer(ctx context.Context, c *record.Chunk, whenFull WhenFull) (admitted int) {
	ack := newChunkAck(c.Done)
	defer ack.finishPiece(nil)
	b.offering.Lock()
	defer b.offering.Unlock()
	source := b.sources.encode(c.Source)
	for admitted < len(c.Records) {
		records := b.nextRun(c.Records[admitted:])
		e := b.newEntry(source, b.nextReceived(), c, records, ack)
		if !b.offerEntry(ctx, e, c.Urgent, whenFull) {
			break
		}
		admitted += len(records)
		b.sinceCut += len(records)
	}
	return admitted
}

// nextRun returns the records of the next entry. Entries end at multiples of the batch size, so that whole ones fill a batch.
func (b *persistedBuffer) nextRun(records []record.Record) []record.Record {
	limits := b.memory.currentLimits()
	b.sinceCut %= limits.BatchSize
	records = records[:min(len(records), maxEntryEvents, limits.BatchSize-b.sinceCut)]
	return records[:countWithin(records, min(maxEntryBytes, limits.BatchBytes/4))]
}

// nextReceived gives each entry a later time than the one before, by which the bounds of a batch know it.
func (b *persistedBuffer) nextReceived() time.Time {
	b.lastReceived = time.Unix(0, max(b.memory.now().UnixNano(), b.lastReceived.UnixNano()+1))
	return b.lastReceived
}

// offerEntry reports whether it added the entry to the next commit.
func (b *persistedBuffer) offerEntry(ctx context.Context, e entry, urgent bool, whenFull WhenFull) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.hasRoom(&e) {
		defer context.AfterFunc(ctx, func() { b.update(func() {}) })()
	}
	for !b.hasRoom(&e) && !b.isAbandoned() && ctx.Err() == nil {
		// What has been delivered makes room at the next checkpoint.
		isFull := b.wouldPassLimit(&e) && len(b.delivered) == 0
		if isFull && whenFull.Refuse {
			return false
		}
		if !isFull || whenFull.Dropped == nil || !b.dropOldest(whenFull.Dropped) {
			b.awaitRoom(&e)
		}
	}
	if b.isAbandoned() || ctx.Err() != nil {
		return false
	}
	b.addToGroup(e, urgent)
	return true
}

// dropOldest lets go of mu meanwhile. It reports false if the caller may wait for a change.
func (b *persistedBuffer) dropOldest(dropped func(events int)) bool {
	changes := b.changes
	b.mu.Unlock()
	hasDropped := b.memory.dropOldest(dropped)
	b.mu.Lock()
	return hasDropped || b.changes != changes
}

func (b *persistedBuffer) AwaitEmpty(ctx context.Context) {
	defer context.AfterFunc(ctx, func() { b.update(func() {}) })()
	b.mu.Lock()
	defer b.mu.Unlock()
	for ctx.Err() == nil && !b.isAbandoned() {
		if _, events := b.held(); events == 0 {
			return
		}
		// The last batch is not hurried before all has been read, or it would leave in pieces.
		if b.hasReadAll && b.unsyncedBytes == 0 {
			b.awaitRelease()
		} else {
			b.changed.Wait()
		}
	}
}

func (b *persistedBuffer) Close(func(*Batch)) (left, lost int64, err error) {
	b.EndInput()
	b.Abandon()
	if b.stopReleasing != nil {
		b.stopReleasing()
	}
	b.running.Wait()
	return b.Persisted.Close()
}
