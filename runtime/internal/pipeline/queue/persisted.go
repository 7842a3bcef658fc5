package queue

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/seglog"
)

// retryDelay is the pause before the disk is tried again after an error.
const retryDelay = 200 * time.Millisecond

// PersistedSettings are what a persisted queue is opened with.
type PersistedSettings struct {
	Dir      string
	MaxBytes int64
	// MaxEvents is 0 for no limit.
	MaxEvents int
	// SyncOutputs is called before delivered events are forgotten. record.Sink describes its errors.
	SyncOutputs func() error
	Log         zerolog.Logger
	// Problems is where losses and lasting problems are reported.
	Problems problem.Reporter
	// FS replaces Dir, in tests.
	FS seglog.FS
}

// Persisted is a queue on disk that feeds a memory queue. An entry, which is a
// run of one chunk's records, is admitted by Push, written and synced by commit,
// read into the memory queue by feed, and released by checkpoint. Its invariants:
//
//  1. A chunk's Done gets nil only after all its entries have been synced.
//  2. An entry is released only after its events are safe and the outputs have been synced.
//  3. The entries that have been read and not durably released hold at most window events, and one entry more.
//  4. The queue holds no more than its limits allow, except that an empty queue admits any one entry.
//
// It is safe for concurrent use.
type Persisted struct {
	settings PersistedSettings // the limits in it are guarded by mu
	log      *seglog.Log
	memory   *Memory
	sources  sourceCache
	buffers  sync.Pool // of *[]byte, for entries
	// bounds is nil unless the queue is an output's buffer.
	bounds *boundsTable

	checkpointDue chan struct{}
	abandoned     chan struct{} // closed by Abandon, under mu

	mu      sync.Mutex
	changed sync.Cond // broadcast when anything below changes that someone may wait for
	changes int       // counts the calls of update

	nextGroup     []entry // admitted, and waiting for the next commit
	commitNow     bool    // a sender or a blocked Push is waiting for that commit
	unsyncedBytes int     // of nextGroup and of the group being committed
	// What has been admitted and is not yet in the log's own totals.
	unwrittenBytes, unwrittenEvents int64
	commits                         int
	lostEvents                      int64 // admitted, never stored, and not to be had again

	window           int
	hasReadAll       bool             // the feeder waits for the next commit
	unreleasedEvents int              // read from the log and not durably released
	delivered        []deliveredEntry // entries that the next checkpoint releases
	deliveredEvents  int
	releaseWaiters   int   // goroutines that cannot go on until a checkpoint
	outputLost       error // from SyncOutputs

	inputEnded   bool
	commitsEnded bool
}

// OpenPersisted opens or creates a queue, and repairs it. Run and Close must follow.
func OpenPersisted(s PersistedSettings, memory *Memory) (*Persisted, error) {
	q := &Persisted{settings: s, memory: memory, window: replayWindow, checkpointDue: make(chan struct{}, 1), abandoned: make(chan struct{})}
	q.changed.L = &q.mu
	q.buffers.New = func() any { return new([]byte) }
	segmentBytes := min(max(s.MaxBytes/8, 64<<10), 32<<20)
	log, err := seglog.Open(s.Dir, seglog.Options{SegmentBytes: segmentBytes, OnDamage: q.reportDamage, FS: s.FS})
	if err != nil {
		return nil, fmt.Errorf("opening the persisted queue: %w", err)
	}
	q.log = log
	if backlog := log.Outstanding(); backlog.Weight > 0 {
		s.Log.Info().Int64("events", backlog.Weight).Int64("bytes", backlog.Bytes).Str("path", s.Dir).Msg("Replaying the persisted queue")
	}
	return q, nil
}

// update changes the queue's state under its lock, and wakes all who wait on it.
func (q *Persisted) update(change func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	change()
	q.changes++
	q.changed.Broadcast()
}

// SetLimits takes effect at once.
func (q *Persisted) SetLimits(maxBytes int64, maxEvents int) {
	q.update(func() {
		q.settings.MaxBytes = maxBytes
		q.settings.MaxEvents = maxEvents
	})
}

// Run moves entries to the disk and on to the memory queue, until EndInput has
// been called and all are read or the queue is abandoned. It then ends the memory
// queue's input. The end of abandon is the same as a call of Abandon. If the
// queue cannot be read, or the outputs have lost events, Run abandons it and calls onFailure.
func (q *Persisted) Run(abandon context.Context, onFailure func(error)) {
	stop := context.AfterFunc(abandon, q.Abandon)
	defer stop()
	var committing sync.WaitGroup
	committing.Go(q.commit)
	err := q.feed()
	q.update(func() { err = errors.Join(err, q.outputLost) })
	if err != nil {
		q.Abandon()
		onFailure(err)
	}
	committing.Wait()
	q.memory.EndInput()
}

// EndInput says that nothing more will be pushed.
func (q *Persisted) EndInput() { q.update(func() { q.inputEnded = true }) }

// Abandon makes every blocked or later Push return a *RefusedError, and stops
// feeding the memory queue, which it abandons too. What has been admitted is
// still synced, with one try. EndInput must still be called.
func (q *Persisted) Abandon() {
	q.update(func() {
		if !q.isAbandoned() {
			close(q.abandoned)
		}
	})
	q.memory.Abandon()
}

func (q *Persisted) isAbandoned() bool {
	select {
	case <-q.abandoned:
		return true
	default:
		return false
	}
}

// pauseBeforeRetry waits for retryDelay, or until stop is closed.
func pauseBeforeRetry(stop <-chan struct{}) {
	select {
	case <-stop:
	case <-time.After(retryDelay):
	}
}

// Close follows Run, once the memory queue's batches are all released. It returns
// how many events stay for the next start, and how many could not be stored.
func (q *Persisted) Close() (left, lost int64, err error) {
	err = q.checkpoint()
	left = q.log.Outstanding().Weight
	return left, q.lostEvents, errors.Join(err, q.log.Close())
}

// Stats returns what the queue holds, including the events being worked on, and may hold.
func (q *Persisted) Stats() Stats {
	q.mu.Lock()
	defer q.mu.Unlock()
	bytes, events := q.held()
	return Stats{Events: events, MaxEvents: int64(q.settings.MaxEvents), Bytes: bytes, MaxBytes: q.settings.MaxBytes, Dir: q.settings.Dir}
}

// HasBacklog reports whether a folder holds a persisted queue with events in it.
func HasBacklog(dir string) bool {
	found := errors.New("found")
	err := seglog.Scan(seglog.Dir(dir), func([]byte, uint32) error { return found })
	return errors.Is(err, found)
}
