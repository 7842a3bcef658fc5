// Package journal follows systemd's journal through journalctl, and saves a
// cursor that is past only those entries whose events are safe.
package journal

import (
	"context"
	"errors"
	"os/exec"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/datadir"
)

const (
	firstPause = 100 * time.Millisecond
	lastPause  = 10 * time.Second
	// emptyPause is the time between looks at a journal without entries.
	emptyPause = time.Second
	// openTimeout bounds what a slow journalctl adds to a start.
	openTimeout = 2 * time.Second
)

// Config says what to read, and where to report.
type Config struct {
	// Directory is empty for the machine's own journal.
	Directory string
	Filter    Filter
	// StartAtEnd skips what the journal holds at the very first start.
	StartAtEnd bool
	// MaxEventBytes limits the sum of an entry's values.
	MaxEventBytes int
	// CountCut is called for each entry that was over that limit.
	CountCut func()
	Source   func() *record.Source
	StateDir string
	Log      zerolog.Logger
	Problems problem.Reporter
}

// Reader is a record.Input.
type Reader struct {
	Config
	journalctl  journalctl
	checkPeriod time.Duration
	store       *datadir.Checkpoint[place]
	sink        record.Sink
	progress    *progress
	// fail ends Run with an error that starting journalctl again cannot mend.
	fail func(error)

	// place is that of the last entry read, which may not be safe yet.
	place    place
	hasPlace bool
	// isPlaceNew says that findFirstPlace has chosen place, and it is yet to be saved.
	isPlaceNew bool
	chunk      record.Chunk
	// pause is how long to wait after the next failure.
	pause time.Duration
}

// New touches nothing.
func New(c Config) *Reader { return &Reader{Config: c, checkPeriod: 10 * time.Second} }

// Open finds journalctl, and locks and loads the cursor.
func (r *Reader) Open() error {
	path, err := exec.LookPath("journalctl")
	if err != nil {
		return errors.New("journalctl is not on the PATH: install systemd's package, or in a container use an image that has it, and mount the host's /var/log/journal as directory")
	}
	r.journalctl = journalctl{path, r.Directory}
	if r.store, err = cursorFormat.Open(r.StateDir); err != nil {
		return err
	}
	saved, isFirst, err := r.store.Load(func(detail string) { r.Problems.Lose(cursorDamaged, 1, detail) })
	if err != nil {
		r.store.Close()
		return err
	}
	r.hasPlace = !isFirst
	if r.hasPlace {
		r.place = saved
		return nil
	}
	// The end is found now, so that whatever is logged once the pipeline has started is read.
	ctx, cancel := context.WithTimeout(context.Background(), openTimeout)
	defer cancel()
	_ = r.findFirstPlace(ctx) // Run tries again, and reports a failure
	return nil
}

// Run follows the journal until ctx ends.
func (r *Reader) Run(ctx context.Context, sink record.Sink) error {
	failed, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r.fail = func(err error) {
		fail(err)
		cancel()
	}
	r.sink = sink
	r.chunk = record.Chunk{Source: r.Source()}
	r.progress = startProgress(r.store, sink, r.Problems, r.fail)
	r.pause = firstPause
	for ctx.Err() == nil {
		pause := firstPause
		switch err := r.attempt(ctx); {
		case ctx.Err() != nil, errors.Is(err, errStale):
		case errors.Is(err, errEmpty):
			r.Problems.Clear(journalctlFailing)
			pause = emptyPause
		default:
			r.Problems.Raise(journalctlFailing, err.Error())
			pause = r.pause
			r.pause = min(2*r.pause, lastPause)
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
	return context.Cause(failed)
}

// attempt follows the journal until something goes wrong, and returns that.
func (r *Reader) attempt(ctx context.Context) error {
	if !r.hasPlace {
		if err := r.findFirstPlace(ctx); err != nil {
			return err
		}
	}
	r.saveFirstPlace(ctx)
	r.checkAccess(ctx)
	return r.follow(ctx)
}

// saveFirstPlace keeps the next start from being the first again, with a later end.
func (r *Reader) saveFirstPlace(ctx context.Context) {
	if r.isPlaceNew {
		r.progress.saveNow(ctx, r.place)
		r.isPlaceNew = false
	}
}

// Close saves the cursor for the last time.
func (r *Reader) Close() error {
	defer r.store.Close()
	if r.progress == nil {
		return nil
	}
	return r.progress.close()
}
