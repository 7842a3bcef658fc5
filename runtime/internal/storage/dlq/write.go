package dlq

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/seglog"
)

const (
	// Nothing signals that another program has freed disk space.
	diskPollPeriod = 500 * time.Millisecond
	warningPeriod  = 30 * time.Second
)

// WriteError is the type of every error from Write and WriteNow.
type WriteError struct {
	Written int // this many leading letters are durable, and need no second write
	Err     error
}

func (e *WriteError) Error() string { return "writing dead letters: " + e.Err.Error() }
func (e *WriteError) Unwrap() error { return e.Err }

// Write stores letters durably, and keeps no reference to them. When the queue
// or the disk is full it drops the oldest letters, if so configured, or else
// waits for room until ctx ends. An empty queue takes a letter of any size up
// to 256 MiB.
func (q *Queue) Write(ctx context.Context, letters []Letter) error {
	for written := 0; written < len(letters); {
		o, room := q.options()
		n, err := q.writeSome(letters[written:], o)
		written += n
		if err != nil {
			err = q.makeRoom(ctx, letters[written:], o, room, err)
		}
		if err != nil {
			return &WriteError{written, err}
		}
	}
	return nil
}

// WriteFitting is Write for a stop that has run out of time: it never waits for
// room, and never passes MaxBytes. With DropOldest it drops older letters to make
// room, but none of this call's. It returns how many leading letters are durable
// and, unless that is all, why: ErrFull, or the disk's error.
func (q *Queue) WriteFitting(letters []Letter) (written int, err error) {
	o, _ := q.options()
	fitting := letters
	if o.MaxBytes > 0 {
		n, _ := leadingWithin(letters, o.MaxBytes)
		fitting = letters[:n]
	}
	for written < len(fitting) {
		n, err := q.writeSome(fitting[written:], o)
		written += n
		if errors.Is(err, ErrFull) && o.DropOldest {
			err = q.dropToFit(fitting[written:], o)
		} else if seglog.IsDiskFull(err) && q.reclaimDisk() {
			continue
		} else if err != nil && !errors.Is(err, ErrFull) {
			err = q.noteError(err)
		}
		if err != nil {
			return written, err
		}
	}
	if written < len(letters) {
		return written, ErrFull
	}
	return written, nil
}

// WriteNow is Write for a replay, which puts back letters before it removes the
// old ones: it ignores MaxBytes, drops nothing and never waits for room.
func (q *Queue) WriteNow(letters []Letter) error {
	for written := 0; written < len(letters); {
		n, err := q.writeSome(letters[written:], Options{})
		written += n
		if err != nil && (!seglog.IsDiskFull(err) || !q.reclaimDisk()) {
			return &WriteError{written, q.noteError(err)}
		}
	}
	return nil
}

// writeSome stores as many leading letters as fit. It returns how many are
// durable and, unless that is all, why.
func (q *Queue) writeSome(letters []Letter, o Options) (int, error) {
	store, err := q.storage(true)
	if err != nil {
		return 0, err
	}
	n, err := q.appendAndSync(store, letters, o)
	if errors.Is(err, seglog.ErrRemoved) {
		return q.appendAndSync(store, letters, o) // in a new segment
	}
	return n, err
}

func (q *Queue) appendAndSync(store *seglog.Log, letters []Letter, o Options) (int, error) {
	first, n, err := q.admit(store, letters, o)
	if n > 0 {
		if err := store.Sync(first); err != nil {
			q.wakeWriters() // the discarded letters took up room
			return 0, err
		}
	}
	return n, err
}

func (q *Queue) admit(store *seglog.Log, letters []Letter, o Options) (first seglog.Pos, n int, err error) {
	q.admission.Lock()
	defer q.admission.Unlock()
	var record []byte
	for i := range letters {
		record = appendLetter(record[:0], &letters[i])
		if len(record) > seglog.MaxRecordBytes {
			return first, i, seglog.ErrTooLarge
		}
		if !o.hasRoom(store.Outstanding(), storedBytes(record)) {
			return first, i, ErrFull
		}
		pos, err := store.Append(record, 1)
		if err != nil {
			return first, i, err
		}
		if i == 0 {
			first = pos
		}
	}
	return first, len(letters), nil
}

func storedBytes(record []byte) int64 { return int64(len(record)) + seglog.RecordOverhead }

func (o Options) hasRoom(held seglog.Totals, size int64) bool {
	return o.MaxBytes <= 0 || held.Records == 0 || held.Bytes+size <= o.MaxBytes
}

// makeRoom answers the error that stopped a write. It returns nil when it is
// worth trying again.
func (q *Queue) makeRoom(ctx context.Context, letters []Letter, o Options, room <-chan struct{}, why error) error {
	if errors.Is(why, ErrFull) {
		if o.DropOldest {
			return q.dropToFit(letters, o)
		}
		return q.wait(ctx, room, why)
	}
	if !seglog.IsDiskFull(q.noteError(why)) {
		return why
	}
	if q.reclaimDisk() || o.DropOldest && q.dropForDisk(letters) {
		return ctx.Err()
	}
	return q.wait(ctx, room, why)
}

// reclaimDisk compacts fully, and reports whether that got rid of any removed
// letters. It keeps other writers from the space that compaction needs.
func (q *Queue) reclaimDisk() bool {
	store := q.store.Load()
	if store == nil {
		return false
	}
	q.admission.Lock()
	defer q.admission.Unlock()
	before := store.Waste()
	q.compact(store, 0)
	return store.Waste() < before
}

// wait blocks until it is worth trying again.
func (q *Queue) wait(ctx context.Context, room <-chan struct{}, why error) error {
	q.warnings.Warn().Err(why).Msg("Waiting for room in the dead-letter queue")
	var poll <-chan time.Time
	if !errors.Is(why, ErrFull) {
		poll = time.After(diskPollPeriod)
	}
	select {
	case <-room:
	case <-poll:
	case <-q.closed:
		return ErrClosed
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", why, ctx.Err())
	}
	return nil
}
