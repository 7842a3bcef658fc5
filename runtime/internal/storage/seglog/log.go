// Package seglog is a segmented, checksummed append log of opaque records,
// which are released one by one in any order. docs/storage.md gives the format.
//
// Invariants:
//
//  1. A record is durable once a Sync that covers it has returned nil. It then
//     survives any crash until it is released.
//  2. Cursors return only durable, unreleased records, intact and in order.
//  3. A release is durable once a later Checkpoint has returned nil. After a
//     crash, only records released since then can come back.
//  4. A failed sync is never retried, since the kernel may have dropped the
//     pages. All unsynced records are discarded, every Sync that covers one
//     fails, and appends go on in a new segment. A discarded record can
//     reappear at the next Open.
//  5. Synced records are never overwritten, and a segment found by Open is
//     never appended to, so an index in a segment has one meaning for good.
//  6. Releases live in two state slots at the head of their segment, written in
//     turn: one is always whole, and a checkpoint needs no free space.
//  7. A slot describes only synced records. Open trusts its totals and reads
//     just the records that follow them.
//  8. Damage costs only the records it touches. They are set aside, reported
//     and then treated as released.
//  9. Compaction keeps every position, and replaces a segment by one rename.
//  10. A Sync fails if its segment is no longer in the folder, and records that
//     go missing after their Sync are reported, by a cursor or by the next Open.
package seglog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/datadir"
)

const (
	// MaxRecordBytes is the size of the largest record.
	MaxRecordBytes = 256 << 20
	// RecordOverhead is what a record adds to Totals.Bytes beyond its data.
	RecordOverhead = 24

	defaultSegmentBytes = 32 << 20
)

// Errors to test for with errors.Is.
var (
	ErrLocked      = datadir.ErrLocked
	ErrNewerFormat = errors.New("written by a newer version of wasmpipe")
	ErrTooLarge    = errors.New("record is larger than 256 MiB")
	ErrDamaged     = errors.New("damaged records were skipped")
	ErrRemoved     = errors.New("the segment was removed, replaced or cut while it was being written")
	ErrClosed      = errors.New("queue is closed")
)

// Pos orders records: later ones have greater positions, with gaps. A position
// has meaning only for the Log that gave it.
type Pos uint64

func position(segment uint64, index uint32) Pos { return Pos(segment<<16 | uint64(index)) }
func (p Pos) segment() uint64                   { return uint64(p >> 16) }
func (p Pos) index() uint32                     { return uint32(p & 0xffff) }

// Totals measures a set of records.
type Totals struct {
	Records, Bytes, Weight int64
}

func (t *Totals) add(o Totals) {
	*t = Totals{t.Records + o.Records, t.Bytes + o.Bytes, t.Weight + o.Weight}
}

func (t *Totals) subtract(o Totals) { t.add(Totals{-o.Records, -o.Bytes, -o.Weight}) }

// Options configures a Log. The zero value works.
type Options struct {
	// SegmentBytes is the size at which a new segment begins; default 32 MiB.
	SegmentBytes int64
	// Reserve holds back one segment's worth of disk, from the time the first
	// segment fills, so that Compact can work when the disk is full.
	Reserve bool
	// OnDamage is told of each repair. It must not call the Log.
	OnDamage func(Damage)
	// FS replaces Dir(dir) for everything but the lock.
	FS FS
}

// Log is an open log. Its methods are safe for concurrent use.
type Log struct {
	opts Options
	fs   FS
	lock *datadir.Lock // nil in tests that have no real folder

	// The locks are taken in the order io, files, mu.

	// io is held for every fsync, since the kernel reports a write error to
	// only one of them, and for all work on state slots and whole files.
	io         sync.Mutex
	hasReserve bool
	// files keeps a segment from being replaced or removed during a read.
	files sync.RWMutex

	mu       sync.Mutex
	flushed  sync.Cond  // signalled when flushing becomes false
	flushing bool       // a Sync is flushing on behalf of all
	segments []*segment // in order of id
	writing  []*segment // those with an open file
	active   *segment   // takes appends; may be nil
	nextID   uint64
	totals   Totals
	appended Pos   // just past the last record
	settled  Pos   // records below are durable or discarded
	lost     Pos   // just past the last discarded record
	lostErr  error // why it was discarded
	dirDirty bool  // the folder has changed since it was synced
	idsSafe  bool  // no deleted segment at or above nextID can come back
	closed   bool
	scratch  []byte
}

// Open opens the log in dir, creating the folder if need be, and repairs it.
func Open(dir string, o Options) (*Log, error) {
	lock, err := datadir.Acquire(dir)
	if err != nil {
		return nil, err
	}
	if o.FS == nil {
		o.FS = Dir(dir)
	}
	l, err := load(o)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening %s: %w", dir, err), lock.Release())
	}
	l.lock = lock
	return l, nil
}

// Close syncs, checkpoints and unlocks the log.
func (l *Log) Close() error {
	l.io.Lock()
	defer l.io.Unlock()
	l.mu.Lock()
	wasClosed := l.closed
	l.closed, l.active = true, nil
	l.mu.Unlock()
	if wasClosed {
		return nil
	}
	err := errors.Join(l.flush(), l.checkpoint())
	if err == nil {
		_ = l.writeInventory(false) // in case it has been removed
	}
	if l.lock != nil {
		err = errors.Join(err, l.lock.Release())
	}
	return err
}

// renewLock makes and locks the folder again, if it has been removed or replaced.
func (l *Log) renewLock() error {
	if l.lock == nil {
		return nil
	}
	return l.lock.Renew()
}

// Outstanding measures the records appended and not yet released.
func (l *Log) Outstanding() Totals {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.totals
}

// Waste is the disk space that released records still take.
func (l *Log) Waste() (n int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range l.segments {
		n += s.waste()
	}
	return n
}

// End is above every record appended so far, and at or below all later ones.
func (l *Log) End() Pos {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.appended
}

// search finds the first segment with at least this id. The caller holds mu.
func (l *Log) search(id uint64) (int, bool) {
	return slices.BinarySearchFunc(l.segments, id, func(s *segment, id uint64) int { return cmp.Compare(s.id, id) })
}

// segment is one file. Its fields are guarded by Log.mu, except where noted.
type segment struct {
	id uint64
	state
	pending  Totals // appended and not yet synced
	file     File   // open until the last append is synced; closed under Log.io
	dirty    bool   // state differs from the newest slot
	rewrites int    // counts compactions, which move records

	// Guarded by Log.io.
	generation uint64 // of the newest slot
	inherited  bool   // found by Open, so what was read may not be on disk yet
	listed     bool   // known to be durable, and so belongs in the inventory
	rowOffset  int64  // of its row in the inventory, or 0
}

func (s *segment) name() string { return segmentName(s.id) }

// waste is the space taken by released records.
func (s *segment) waste() int64 { return s.end - headerBytes - s.live.Bytes }
