package queue

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/seglog"
)

const (
	// maxEntryBytes and maxEntryEvents split a large chunk, since an entry is acknowledged as a whole.
	maxEntryBytes  = 1 << 20
	maxEntryEvents = 4096
	// maxUnsyncedBytes bounds the entries that wait in memory for the disk.
	maxUnsyncedBytes = 4 << 20
)

// PersistedSettings are what a persisted queue is opened with.
type PersistedSettings struct {
	Dir      string
	MaxBytes int64
	// MaxEvents is 0 for no limit.
	MaxEvents int
	// SyncOutputs is called before delivered events are forgotten.
	SyncOutputs func() error
	Log         zerolog.Logger
	// Problems is where losses and lasting problems are reported.
	Problems problem.Reporter
	// FS replaces Dir, in tests.
	FS seglog.FS
}

// Persisted is a queue on disk that feeds a memory queue. Its invariants:
//
//  1. A chunk's Done gets nil only after all its entries have been synced.
//  2. An entry is released only after its events are safe and the outputs have been synced.
//  3. The entries that have been read and not durably released hold at most replayWindow events, and one entry more.
//
// It is safe for concurrent use.
type Persisted struct {
	settings PersistedSettings
	log      *seglog.Log
	front    *Memory
	sampled  zerolog.Logger
	sources  sourceCache
	buffers  sync.Pool

	mu      sync.Mutex
	changed sync.Cond
	// What has been admitted and is not yet in the log.
	waitingBytes, waitingEvents int64
	unsynced                    []entry
	unsyncedBytes               int
	hurry                       bool // a sender or a blocked pusher is waiting for the next commit
	commits                     int
	blocked                     int // pushers waiting for a release
	window                      int // events read and not durably released
	delivered                   []seglog.Ref
	deliveredEvents             int
	inputsEnded                 bool
	committerDone               bool
	abandoned                   bool
	lost                        int64

	checkpointDue chan struct{}
}

// entry is an encoded run of a chunk's records, on its way to the disk.
type entry struct {
	data       *[]byte
	events     int
	receipt    *receipt
	replayable bool
}

func (e *entry) size() int64 { return int64(len(*e.data)) + seglog.RecordOverhead }

// OpenPersisted opens or creates a queue, and repairs it. Run and Shut must follow.
func OpenPersisted(s PersistedSettings, front *Memory) (*Persisted, error) {
	q := &Persisted{settings: s, front: front, checkpointDue: make(chan struct{}, 1)}
	q.changed.L = &q.mu
	q.sampled = s.Log.Sample(&zerolog.BurstSampler{Burst: 3, Period: 10 * time.Second})
	q.buffers.New = func() any { return new([]byte) }
	var err error
	q.log, err = seglog.Open(s.Dir, seglog.Options{SegmentBytes: min(max(s.MaxBytes/8, 64<<10), 32<<20), OnDamage: q.noteDamage, FS: s.FS})
	if err != nil {
		return nil, fmt.Errorf("opening the persisted queue: %w", err)
	}
	if backlog := q.log.Outstanding(); backlog.Weight > 0 {
		s.Log.Info().Int64("events", backlog.Weight).Int64("bytes", backlog.Bytes).Msg("Replaying the persisted queue")
	}
	return q, nil
}

func (q *Persisted) noteDamage(d seglog.Damage) {
	line, message := q.settings.Log.Error(), "Set aside a damaged part of the persisted queue"
	if d.Torn {
		line, message = q.settings.Log.Warn(), "Repaired the torn tail of the persisted queue; nothing in it had been acknowledged"
	}
	line.Str("segment", d.Segment).Int64("offset", d.Offset).Int64("bytes", d.Bytes).Str("saved_as", d.SavedAs).AnErr("error", d.Err).Msg(message)
}

// Push admits a chunk, entry by entry as there is room, and adds each entry's events to admitted.
func (q *Persisted) Push(c *record.Chunk, admitted *atomic.Int64) error {
	source, received, receipt := q.sources.encode(c.Source), q.front.now(), newReceipt(c.Done)
	patience := c.MaxWait
	for rest := c.Records; len(rest) > 0; patience = 0 {
		n := q.entryLength(rest)
		e := entry{data: q.buffers.Get().(*[]byte), events: n, receipt: receipt, replayable: c.Source.Replayable}
		*e.data = appendEntry((*e.data)[:0], source, received, c.Data, rest[:n])
		if !q.admit(e, c.Urgent, patience) {
			return record.ErrFull
		}
		admitted.Add(int64(n))
		rest = rest[n:]
	}
	receipt.finish(nil)
	return nil
}

// entryLength returns how many of the records go in the next entry. An entry is
// a small share of the queue, so that room comes free before the queue runs dry.
func (q *Persisted) entryLength(records []record.Record) int {
	q.mu.Lock()
	maxBytes, maxEvents := min(maxEntryBytes, q.settings.MaxBytes/4), maxEntryEvents
	if q.settings.MaxEvents > 0 {
		maxEvents = min(maxEvents, max(q.settings.MaxEvents/4, 1))
	}
	q.mu.Unlock()
	return countWithin(records[:min(len(records), maxEvents)], maxBytes)
}

func (q *Persisted) admit(e entry, urgent bool, patience time.Duration) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	expired := false
	if patience > 0 && !q.hasRoom(&e) {
		defer time.AfterFunc(patience, func() { q.change(func() { expired = true }) }).Stop()
	}
	for !q.hasRoom(&e) {
		if expired {
			return false
		}
		q.awaitRoom(&e)
	}
	e.receipt.share()
	q.unsynced = append(q.unsynced, e)
	q.unsyncedBytes += len(*e.data)
	q.waitingBytes, q.waitingEvents = q.waitingBytes+e.size(), q.waitingEvents+int64(e.events)
	if q.hurry = q.hurry || urgent || q.unsyncedBytes >= maxUnsyncedBytes/2; q.hurry || len(q.unsynced) == 1 {
		q.changed.Broadcast()
	}
	return true
}

func (q *Persisted) awaitRoom(e *entry) {
	if !q.hurry && len(q.unsynced) > 0 {
		q.hurry = true
		q.changed.Broadcast()
	}
	if q.isFull(e) {
		q.blocked++
		defer func() { q.blocked-- }()
		q.front.Hurry()
		q.requestCheckpoint()
	}
	q.changed.Wait()
}

func (q *Persisted) hasRoom(e *entry) bool {
	// When a shutdown has given up, what inputs still hold is better stored past the limit than lost.
	return q.unsyncedBytes < maxUnsyncedBytes && (q.abandoned || !q.isFull(e))
}

// held returns the bytes and events that count against the limits.
func (q *Persisted) held() (bytes, events int64) {
	stored := q.log.Outstanding()
	return stored.Bytes + q.waitingBytes, stored.Weight + q.waitingEvents
}

func (q *Persisted) isFull(e *entry) bool {
	bytes, events := q.held()
	limit := int64(q.settings.MaxEvents)
	return events > 0 && (bytes+e.size() > q.settings.MaxBytes || limit > 0 && events+int64(e.events) > limit)
}

// change alters the queue's state and tells all who wait on it.
func (q *Persisted) change(alter func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	alter()
	q.changed.Broadcast()
}

// SetLimits takes effect at once.
func (q *Persisted) SetLimits(maxBytes int64, maxEvents int) {
	q.change(func() { q.settings.MaxBytes, q.settings.MaxEvents = maxBytes, maxEvents })
}

// Close says that nothing more will be pushed. The memory queue is closed once it has been given everything.
func (q *Persisted) Close() { q.change(func() { q.inputsEnded = true }) }

// Run moves entries to the disk and on to the memory queue, until Close has been
// called and all are read, or abandon ends. It calls onFailure if it cannot read on.
func (q *Persisted) Run(abandon context.Context, onFailure func(error)) {
	defer context.AfterFunc(abandon, func() { q.change(func() { q.abandoned = true }) })()
	var committing sync.WaitGroup
	committing.Go(q.commit)
	if err := q.feed(); err != nil {
		q.change(func() { q.abandoned = true })
		onFailure(err)
	}
	committing.Wait()
	q.front.Close()
}

// Shut follows Run, once the memory queue's batches are all released. It returns
// the events that stay for the next start, and those that could not be stored.
func (q *Persisted) Shut() (left, lost int64, err error) {
	err = q.checkpoint()
	return q.log.Outstanding().Weight, q.lost, errors.Join(err, q.log.Close())
}

// Stats returns what the queue holds, including the events being worked on, and may hold.
func (q *Persisted) Stats() Stats {
	q.mu.Lock()
	defer q.mu.Unlock()
	bytes, events := q.held()
	return Stats{Events: events, MaxEvents: int64(q.settings.MaxEvents), Bytes: bytes, MaxBytes: q.settings.MaxBytes, Dir: q.settings.Dir}
}

// sourceCache spares encoding the same source for every chunk.
type sourceCache struct{ last atomic.Pointer[encodedSource] }

type encodedSource struct {
	source *record.Source
	text   []byte
}

func (c *sourceCache) encode(source *record.Source) []byte {
	last := c.last.Load()
	if last == nil || last.source != source {
		last = &encodedSource{source, encodeSource(source)}
		c.last.Store(last)
	}
	return last.text
}
