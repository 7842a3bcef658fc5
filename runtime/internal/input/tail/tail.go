// Package tail follows files as they grow and rotate, and remembers how much of
// each is safe.
//
// A file is an inode under some name. A stream is the text that was read from
// it, known by a fingerprint. Renaming moves a file, and its stream with it.
// Truncating or deleting a file orphans its stream, which a copy can adopt.
package tail

import (
	"context"
	"errors"
	"io/fs"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// Match is a regular file that is to be read.
type Match struct {
	Path string
	Info fs.FileInfo
}

// Listing is the result of one search for files.
type Listing struct {
	Files []Match
	// Folders are where a change could alter the result.
	Folders []string
	// Effort is the number of names that were looked at.
	Effort int
}

// Config says what to follow. Its functions are called from one goroutine at a time.
type Config struct {
	Find func() Listing
	// Selects reports whether Find would list a file of that name.
	Selects  func(path string) bool
	Source   func(path string) *record.Source
	Decoding *codec.Decoding
	StateDir string
	Log      zerolog.Logger
	// StartAtEnd skips what files hold when StateDir is first used.
	StartAtEnd bool
	// Once makes Run read each file to its end, in the order of Find, and return.
	Once bool
	// Failed is told why a file cannot be read, once for each cause in a row.
	Failed func(path string, err error)
	// Finished, if set, is told the size of each listed file that Once has dealt with.
	Finished func(size int64)
}

// patience is how long the Tailer waits for things that may yet happen.
type patience struct {
	// writer is for more text in a file that was rotated or deleted.
	writer time.Duration
	// truncation is for the original of what looks like a copy to be truncated.
	truncation time.Duration
	// copy is for an orphan's copy to turn up beside it.
	copy time.Duration
	// gzip is for a compressed file to stop growing.
	gzip time.Duration
	// orphan is how long an orphan is remembered, and folder how long if its folder has gone too.
	orphan, folder time.Duration
}

// Tailer is a record.Input.
type Tailer struct {
	Config
	patience patience
	store    *store
	ledger   *ledger
	sink     record.Sink
	// stopSaving is nil before Run.
	stopSaving func()
	saver      saver

	// mu guards what follows, and all files and streams. Run holds it except while it waits.
	mu      sync.Mutex
	ctx     context.Context
	files   map[fileID]*file
	orphans map[*stream]bool
	kin     *kin
	dirty   bool

	queue    []*file
	waiting  map[*file]time.Time
	nextWake time.Time
	opened   []*file
	maxOpen  int
	buffer   []byte

	watcher  *watcher
	located  map[string]*file
	searches []search
	scans    int
	scanned  time.Time
	effort   int
	// stale says that the last scan is known to be out of date.
	stale bool
}

// New touches no file.
func New(c Config) *Tailer {
	return &Tailer{
		Config: c,
		patience: patience{
			writer: 5 * time.Second, truncation: 5 * time.Second, copy: 3 * time.Second, gzip: time.Second,
			orphan: time.Minute, folder: 24 * time.Hour,
		},
		ledger: newLedger(), ctx: context.Background(), maxOpen: descriptorShare(),
		files: map[fileID]*file{}, orphans: map[*stream]bool{}, waiting: map[*file]time.Time{},
	}
}

// Open locks and loads the saved offsets.
func (t *Tailer) Open() (err error) {
	if t.store, err = openStore(t.StateDir); err != nil {
		return err
	}
	t.buffer = make([]byte, sampleSize+readSize)
	entries, isFirst, err := t.store.load(t.Log)
	t.restore(entries)
	if err == nil && isFirst {
		if t.StartAtEnd {
			t.skipAll()
		}
		err = t.store.save(t.snapshot())
	}
	if err != nil {
		t.release()
	}
	return err
}

// Run reads until ctx ends or, with Once, the files do.
func (t *Tailer) Run(ctx context.Context, sink record.Sink) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ctx, t.sink = ctx, sink
	t.startSaving()
	read := t.follow
	if t.Once {
		read = t.readOnce
	}
	err := read()
	if err == nil {
		err = t.flushAll()
	}
	if errors.Is(err, record.ErrAbandoned) {
		return nil // the files still have what was not delivered
	}
	return err
}

// Close saves the offsets for the last time.
func (t *Tailer) Close() (err error) {
	if t.stopSaving != nil {
		t.stopSaving()
		err = t.save()
	}
	t.release()
	return err
}

func (t *Tailer) release() {
	for len(t.opened) > 0 {
		t.shut(t.opened[0])
	}
	t.store.close()
}

func (t *Tailer) readOnce() error {
	for t.stale = true; t.stale && t.ctx.Err() == nil; {
		if err := t.scan(); err != nil {
			return err
		}
		for len(t.queue) > 0 && t.ctx.Err() == nil {
			f := t.dequeue()
			for more := true; more && t.ctx.Err() == nil; {
				var err error
				if more, err = t.turn(f); err != nil {
					return err
				}
			}
			t.shut(f)
			if !f.stray && t.Finished != nil && t.ctx.Err() == nil {
				t.Finished(f.size)
			}
		}
	}
	return nil
}

func (t *Tailer) follow() error {
	t.watcher = newWatcher(t.Log)
	defer t.watcher.close()
	for t.ctx.Err() == nil {
		now := time.Now()
		t.takeNotices()
		t.wakeDue(now)
		var err error
		switch {
		case !now.Before(t.nextScan()):
			err = t.scan()
		case len(t.queue) == 0:
			err = t.idle()
		}
		if err == nil && len(t.queue) > 0 {
			f := t.dequeue()
			var more bool
			if more, err = t.turn(f); more {
				t.enqueue(f)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// nextScan spaces scans by what they cost, so that idling takes the same small share of a CPU for any number of files.
func (t *Tailer) nextScan() time.Time {
	effort := time.Duration(t.effort)
	switch {
	case t.stale:
		return t.scanned.Add(10*time.Millisecond + effort*20*time.Microsecond)
	case t.watcher.isComplete() && len(t.searches) == 0:
		return t.scanned.Add(min(500*time.Millisecond+effort*time.Millisecond, time.Minute))
	}
	return t.scanned.Add(min(250*time.Millisecond+effort*250*time.Microsecond, time.Minute))
}

func (t *Tailer) idle() error {
	until := t.nextScan()
	if len(t.waiting) > 0 && t.nextWake.Before(until) {
		until = t.nextWake
	}
	timer := time.NewTimer(time.Until(until))
	defer timer.Stop()
	t.mu.Unlock()
	defer t.mu.Lock()
	select {
	case <-t.ctx.Done():
	case <-timer.C:
	case <-t.watcher.ready:
	}
	return t.ledger.failure()
}

func (t *Tailer) takeNotices() {
	written, rearranged := t.watcher.take()
	t.stale = t.stale || rearranged
	for path := range written {
		if f := t.located[path]; f != nil {
			t.enqueue(f)
		}
	}
}

func (t *Tailer) enqueue(f *file) {
	if !f.queued && !f.dormant {
		f.queued, t.queue = true, append(t.queue, f)
	}
}

func (t *Tailer) dequeue() *file {
	f := t.queue[0]
	f.queued, t.queue[0], t.queue = false, nil, t.queue[1:]
	return f
}

// wakeAt gives f a turn at that time or sooner.
func (t *Tailer) wakeAt(f *file, at time.Time) {
	if sooner, ok := t.waiting[f]; ok && sooner.Before(at) {
		return
	}
	if len(t.waiting) == 0 || at.Before(t.nextWake) {
		t.nextWake = at
	}
	t.waiting[f] = at
}

func (t *Tailer) wakeDue(now time.Time) {
	// Waking a little late gathers the files that are due into one pass over all that wait.
	const slack = 20 * time.Millisecond
	if len(t.waiting) == 0 || now.Before(t.nextWake) {
		return
	}
	t.nextWake = now.Add(time.Hour)
	for f, at := range t.waiting {
		if !at.After(now) {
			delete(t.waiting, f)
			t.enqueue(f)
		} else if at = at.Add(slack); at.Before(t.nextWake) {
			t.nextWake = at
		}
	}
}
