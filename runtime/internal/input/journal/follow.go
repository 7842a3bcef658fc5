package journal

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"
)

const (
	// linger is how long an entry waits for others to share its chunk.
	linger = 10 * time.Millisecond
	// steadyAfter is how long journalctl must run for its earlier failures to be over.
	steadyAfter = 2 * time.Second
)

// errStale says that journalctl runs, but has stopped seeing the journal, as when its directory was replaced.
var errStale = errors.New("journalctl no longer follows the journal")

var errEmpty = errors.New("the journal has no entries")

// follow reads all that is and will be in the journal, and returns why it stopped, which is never nil.
func (r *Reader) follow(ctx context.Context) error {
	// With --follow, systemd 252 gives only the last boot, even given a cursor or --boot=all. So the
	// backlog is read without it. --merge lifts that limit for a directory, which can gain a boot at
	// any time, but would mix other machines' entries into the machine's own journal.
	if err := r.read(ctx); err != nil {
		return err
	}
	args := []string{"--follow", "--no-tail"}
	if r.Directory != "" {
		args = append(args, "--merge")
	}
	return cmp.Or(r.read(ctx, args...), errors.New("journalctl ended by itself"))
}

// read runs one journalctl from the current place, and returns nil if that ends well.
func (r *Reader) read(ctx context.Context, args ...string) error {
	from, err := r.locate(ctx)
	if err != nil {
		return err
	}
	if from == "" {
		return errEmpty
	}
	r.place.Directory = r.Directory
	p, err := r.journalctl.start(ctx, append(args, "--all", "--output=export", "--cursor="+string(from))...)
	if err != nil {
		return err
	}
	defer p.stop()
	f := &follower{Reader: r, ctx: ctx, process: p, checkAt: time.Now().Add(steadyAfter)}
	defer f.flush()
	entries := newExportReader(f, r.MaxEventBytes)
	for isFirst := true; ctx.Err() == nil; isFirst = false {
		e, err := entries.next()
		if isEnd(err) {
			return p.wait()
		} else if err != nil {
			return err
		}
		if !isFirst || !r.place.Cursor.isSameEntry(e.cursor) {
			f.add(e)
		}
	}
	return ctx.Err()
}

// follower is the output of one journalctl. While waiting for more of it, it does what has come due.
type follower struct {
	*Reader
	ctx     context.Context
	process *process
	// flushAt is zero if no entry has been read since the last flush.
	flushAt, checkAt time.Time
	// unseen is the journal's newest entry at the last check, unless something has been read since.
	unseen cursor
	// isQuiet says that no entry has been read since the last check.
	isQuiet bool
}

func (f *follower) add(e *entry) {
	// Numbers may jump from one boot to the next.
	if f.place.Cursor.isSameBoot(e.cursor) {
		f.reportGap(e.cursor)
	}
	if e.isBroken {
		f.Problems.Lose(entriesLost, 1, "the entry of "+timeOf(e.cursor)+" is damaged, or was vacuumed while it was read")
	}
	f.place.Cursor = e.cursor
	f.isQuiet = false
	f.unseen = ""
	if f.flushAt.IsZero() {
		f.flushAt = time.Now().Add(linger)
	}
	if !f.Filter.takes(e) {
		return
	}
	e.fit(f.MaxEventBytes)
	if e.isCut {
		f.CountCut()
	}
	f.chunk.AppendBuilt(0, e.appendJSON)
	if len(f.chunk.Data) >= readSize {
		f.flush()
	}
}

func (f *follower) flush() {
	if f.flushAt.IsZero() {
		return
	}
	f.flushAt = time.Time{}
	if len(f.chunk.Records) == 0 {
		f.progress.pass(f.place)
		return
	}
	f.chunk.Done = f.progress.begin(f.place, len(f.chunk.Data))
	if err := f.sink.Push(&f.chunk); err != nil {
		f.fail(err)
	}
	f.chunk.Reset()
	if cap(f.chunk.Data) > 4*readSize {
		f.chunk.Data = nil
	}
	f.progress.awaitRoom(f.ctx)
}

func (f *follower) Read(buffer []byte) (int, error) {
	for {
		_ = f.process.output.SetReadDeadline(cmp.Or(f.flushAt, f.checkAt)) // if it is closed, Read says so
		n, err := f.process.output.Read(buffer)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
		f.flush()
		if time.Now().Before(f.checkAt) {
			continue
		}
		if err := f.check(); err != nil {
			return 0, err
		}
	}
}

// check looks at the journal afresh, since a following journalctl says nothing when it loses sight of it.
func (f *follower) check() error {
	if f.unseen != "" {
		return errStale
	}
	f.Problems.Clear(journalctlFailing)
	f.pause = firstPause
	f.checkAccess(f.ctx)
	if f.isQuiet {
		if newest, err := f.journalctl.newest(f.ctx); err == nil && !f.place.Cursor.isSameEntry(newest) {
			f.unseen = newest
		}
	}
	f.isQuiet = true
	f.checkAt = time.Now().Add(f.checkPeriod)
	if f.unseen != "" {
		f.checkAt = time.Now().Add(min(f.checkPeriod, steadyAfter)) // it may be on its way
	}
	return nil
}
