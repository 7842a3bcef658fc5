// Package dlq is the dead-letter queue: a pipeline's durable store of the
// events that it could not process or deliver.
package dlq

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/seglog"
)

var (
	// ErrLocked means that another process has the queue open.
	ErrLocked = seglog.ErrLocked
	// ErrFull means that the next letter does not fit under MaxBytes.
	ErrFull = errors.New("queue is full")
	// ErrClosed means that Close has been called.
	ErrClosed = seglog.ErrClosed
	// ErrDamaged is returned by List after it has delivered every intact letter.
	ErrDamaged = seglog.ErrDamaged
)

// Options bounds a queue.
type Options struct {
	MaxBytes   int64 // 0 means no limit
	DropOldest bool  // when full; otherwise Write blocks
	// Problems is told of damage and of dropped letters. SetOptions keeps the one that Open was given.
	Problems problem.Reporter
}

func (o Options) segmentBytes() int64 {
	const smallest, largest = 256 << 10, 4 << 20
	if o.MaxBytes <= 0 {
		return largest
	}
	return min(max(o.MaxBytes/16, smallest), largest)
}

// allowedWaste is how much disk removed letters may take before compaction.
// A larger share would mean less copying.
func (o Options) allowedWaste(held int64) int64 { return max(o.MaxBytes/8, held/8, 64<<10) }

// Stats is a snapshot of a queue.
type Stats struct {
	Letters     int64
	Bytes       int64 // of the letters as stored
	MaxBytes    int64
	Dropped     int64 // by DropOldest, since Open
	DropsOldest bool
	LastError   string // the latest storage error since Open, or ""
}

// Queue is one pipeline's dead-letter queue. It is safe for concurrent use.
type Queue struct {
	dir      string
	files    seglog.FS
	log      zerolog.Logger
	warnings zerolog.Logger // for what a full queue would repeat on every write
	problems problem.Reporter
	visiting chan struct{} // holds a token during a Visit
	closed   chan struct{}

	opening sync.Mutex                 // orders the first use and Close
	store   atomic.Pointer[seglog.Log] // nil until the folder exists

	admission sync.Mutex     // makes checking for room and appending one step
	oldest    *seglog.Cursor // next letter to drop; guarded by admission

	summaries summaryCache

	mu        sync.Mutex // never held during I/O
	opts      Options
	room      chan struct{} // closed and replaced when there may be more room
	dropped   int64
	lastError string
}

// Open returns the queue in dir, which is created by the first write.
func Open(dir string, o Options, log zerolog.Logger) (*Queue, error) {
	return open(dir, seglog.Dir(dir), o, log)
}

func open(dir string, files seglog.FS, o Options, log zerolog.Logger) (*Queue, error) {
	log = log.With().Str("dead_letter_queue", dir).Logger()
	q := &Queue{
		dir: dir, files: files, log: log, problems: o.Problems, opts: o,
		warnings: log.Sample(&zerolog.BurstSampler{Burst: 3, Period: warningPeriod}),
		visiting: make(chan struct{}, 1), closed: make(chan struct{}), room: make(chan struct{}),
	}
	if _, err := q.storage(false); err != nil {
		return nil, err
	}
	return q, nil
}

// storage opens the log on first use. Without create, it returns nil as long
// as there is no folder.
func (q *Queue) storage(create bool) (*seglog.Log, error) {
	q.opening.Lock()
	defer q.opening.Unlock()
	if q.isClosed() {
		return nil, ErrClosed
	}
	if store := q.store.Load(); store != nil {
		return store, nil
	}
	if _, err := os.Stat(q.dir); !create && errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	o, _ := q.options()
	store, err := seglog.Open(q.dir, seglog.Options{
		SegmentBytes: o.segmentBytes(), Reserve: true, OnDamage: q.reportDamage, FS: q.files,
	})
	if err != nil {
		return nil, fmt.Errorf("dead-letter queue: %w", err)
	}
	q.store.Store(store)
	return store, nil
}

func (q *Queue) isClosed() bool {
	select {
	case <-q.closed:
		return true
	default:
		return false
	}
}

// Close unlocks the queue. Blocked and later calls return ErrClosed.
func (q *Queue) Close() error {
	q.opening.Lock()
	defer q.opening.Unlock()
	if q.isClosed() {
		return nil
	}
	close(q.closed)
	if store := q.store.Load(); store != nil {
		if err := store.Close(); err != nil {
			return fmt.Errorf("closing the dead-letter queue: %w", err)
		}
	}
	return nil
}

// Stats returns the current figures, without reading the disk.
func (q *Queue) Stats() Stats {
	var held seglog.Totals
	if store := q.store.Load(); store != nil {
		held = store.Outstanding()
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	return Stats{held.Records, held.Bytes, q.opts.MaxBytes, q.dropped, q.opts.DropOldest, q.lastError}
}

// Room returns how many bytes of letters, as stored, WriteFitting would take now.
// With DropOldest that is MaxBytes, and without a limit it is math.MaxInt64.
func (q *Queue) Room() int64 {
	s := q.Stats()
	switch {
	case s.MaxBytes <= 0:
		return math.MaxInt64
	case s.DropsOldest:
		return s.MaxBytes
	}
	return max(s.MaxBytes-s.Bytes, 0)
}

// SetOptions takes effect at once, also for writers that are blocked.
func (q *Queue) SetOptions(o Options) {
	q.mu.Lock()
	q.opts = o
	q.mu.Unlock()
	q.wakeWriters()
}

// options also returns a channel that closes when there may be more room.
func (q *Queue) options() (Options, <-chan struct{}) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.opts, q.room
}

func (q *Queue) wakeWriters() {
	q.mu.Lock()
	defer q.mu.Unlock()
	close(q.room)
	q.room = make(chan struct{})
}

// noteError keeps err for Stats, and returns it.
func (q *Queue) noteError(err error) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.lastError = err.Error()
	return err
}

// compact keeps the files close to the size of the letters. A failure costs
// only disk space, so it is reported and not returned.
func (q *Queue) compact(store *seglog.Log, allowedWaste int64) {
	if err := store.Compact(allowedWaste); err != nil && !errors.Is(err, ErrClosed) {
		q.warnings.Warn().Err(q.noteError(err)).Msg("Could not compact the dead-letter queue")
	}
}
