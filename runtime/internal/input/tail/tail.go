// Package tail follows files as they grow and rotate, and remembers how much of
// each is safe.
//
// A file is an inode under some name. A stream is the text that was read from
// it, known by a fingerprint. Renaming moves a file, and its stream with it.
// Truncating or deleting a file orphans its stream, which a copy can adopt.
//
// One goroutine scans for files and gives each a turn at reading. Another saves
// the offsets. These hold throughout:
//   - A stream is in the saved offsets before its first event is pushed.
//   - A saved offset covers only events that were acknowledged, and whose outputs were synced.
//   - Text that a stream was seen to have is pushed, discarded by a verdict, or reported as lost.
package tail

import (
	"context"
	"errors"
	"io/fs"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/codec"
	"github.com/wasmpipe/wasmpipe/runtime/internal/limits"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/datadir"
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
	Selects func(path string) bool
	Source  func(path string) *record.Source
	// Judge, if set, takes the place of Source. It is asked before each turn at a file, and gives a source with Read.
	Judge func(path string) (Verdict, *record.Source)
	// Rejudge signals that Judge may no longer hold a file.
	Rejudge <-chan struct{}
	// HasOwnFolders says that each listed folder is one writer's: text never moves to another, and a folder that has gone stays gone.
	HasOwnFolders bool
	// IsAllText says that no file is to be skipped as binary, whatever it begins with.
	IsAllText bool
	Decoding  *codec.Decoding
	StateDir  string
	Log       zerolog.Logger
	Problems  problem.Reporter
	// Descriptors is the process's share for files that are read.
	Descriptors *limits.Share
	// MaxOpenFiles, if set, replaces the usual limit on files that stay open.
	MaxOpenFiles int
	// UnfinishedBytes is the budget for events whose end has not been read.
	UnfinishedBytes int
	// StartAtEnd skips what files hold when StateDir is first used.
	StartAtEnd bool
	// Skips, if set, chooses files for which that holds even without StartAtEnd.
	Skips func(fs.FileInfo) bool
	// Forgets takes StateDir for unused, whatever it holds.
	Forgets bool
	// EndsQuietLines makes an event of a last line without an end, once its file has been quiet for a while.
	EndsQuietLines bool
	// Once makes Run read each file to its end, in the order of Find, and return.
	Once bool
	// Failed is told why a file cannot be read, once for each cause in a row.
	Failed func(path string, err error)
	// Finished, if set, is told the size of each listed file that Once has dealt with.
	Finished func(size int64)
}

// How long the Tailer waits for things that may yet happen.
const (
	// writerWait is for more text in a file that was rotated or deleted.
	writerWait = 5 * time.Second
	// truncationWait is for the original of what looks like a copy to be truncated.
	truncationWait = 5 * time.Second
	// maxTruncationWait ends that wait for a file that keeps growing in step with another, unless it is named like a rotation.
	maxTruncationWait = time.Minute
	// copyWait is for an orphan's copy to turn up beside it.
	copyWait = 3 * time.Second
	// compressorWait is for a compressed file to stop growing.
	compressorWait = time.Second
	// orphanWait is how long an orphan is remembered, and folderWait how long if its folder has gone too.
	orphanWait = time.Minute
	folderWait = 24 * time.Hour
)

// Tailer is a record.Input.
type Tailer struct {
	Config
	store    *datadir.Checkpoint[[]entry]
	progress *progress
	sink     record.Sink
	// stopSaving is nil before Run.
	stopSaving func()
	saver      saver

	// mu guards what follows, and all files and streams. Run holds it except while it waits.
	mu      sync.Mutex
	ctx     context.Context
	files   map[fileID]*file
	orphans map[*stream]bool
	started time.Time
	// repeats has the compressed files that are skipped while a stream's own file has their text.
	repeats map[*file]*stream
	// failures has the reason for each file that cannot be read.
	failures map[*file]string
	// held has the files whose last verdict was Hold.
	held map[*file]bool
	// index is nil until it is needed after a scan.
	index *streamIndex
	// dirty says that the next save has something to write, even if no offset has moved.
	dirty bool
	// snapshots counts those taken for saving, and savedSnapshot is the number of the latest on disk.
	snapshots, savedSnapshot int

	// queue has the files that are due a turn, and waiting those that will be at some time.
	queue    []*file
	waiting  map[*file]time.Time
	nextWake time.Time
	// opened has the open files, the least recently used first.
	opened []*file
	buffer []byte
	// charged is how much of UnfinishedBytes is in use.
	charged int

	// newWatcher is replaced by tests, whose fake clock cannot run beside a read from inotify.
	newWatcher func(zerolog.Logger) *watcher
	watcher    *watcher
	// located finds a file by the path that the watcher reports.
	located  map[string]*file
	searches []search
	scans    int
	scanned  time.Time
	// effort is the number of names that the last scan looked at.
	effort int
	// stale says that the last scan is known to be out of date.
	stale bool
}

// New touches no file.
func New(c Config) *Tailer {
	return &Tailer{
		Config:     c,
		progress:   newProgress(),
		ctx:        context.Background(),
		files:      map[fileID]*file{},
		orphans:    map[*stream]bool{},
		repeats:    map[*file]*stream{},
		failures:   map[*file]string{},
		held:       map[*file]bool{},
		waiting:    map[*file]time.Time{},
		newWatcher: newWatcher,
	}
}

// Open locks and loads the saved offsets.
func (t *Tailer) Open() (err error) {
	t.store, err = offsetsFormat.Open(t.StateDir)
	if err != nil {
		return err
	}
	t.buffer = make([]byte, sampleSize+readSize)
	entries, isFirst, err := t.store.Load(func(detail string) { t.Problems.Lose(offsetsDamaged, 1, detail) })
	if t.Forgets {
		entries, isFirst = nil, true
	}
	t.restore(entries)
	if err == nil && isFirst {
		if t.StartAtEnd || t.Skips != nil {
			t.skipAll()
		}
		err = t.store.Save(t.snapshot())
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
	t.ctx = ctx
	t.sink = sink
	t.started = time.Now()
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
		t.closeFile(t.opened[0])
	}
	t.store.Close()
}

func (t *Tailer) readOnce() error {
	t.stale = true
	for t.stale && t.ctx.Err() == nil {
		if err := t.scan(); err != nil {
			return err
		}
		for len(t.queue) > 0 && t.ctx.Err() == nil {
			if err := t.readToEnd(t.dequeue()); err != nil {
				return err
			}
		}
	}
	if t.ctx.Err() != nil {
		return nil
	}
	for s := range t.orphans {
		if err := t.finish(s); err != nil {
			return err
		}
		t.reportLoss(s, s.pushed.offset)
	}
	return nil
}

func (t *Tailer) readToEnd(f *file) (err error) {
	for more := true; more; {
		more, err = t.turn(f)
		if err != nil {
			return err
		}
	}
	t.closeFile(f)
	if !f.stray && t.Finished != nil && t.ctx.Err() == nil {
		t.Finished(f.size)
	}
	return nil
}

func (t *Tailer) follow() error {
	t.watcher = t.newWatcher(t.Log)
	defer t.watcher.close()
	for t.ctx.Err() == nil {
		if err := t.findWork(); err != nil {
			return err
		}
		if len(t.queue) == 0 {
			continue
		}
		f := t.dequeue()
		more, err := t.turn(f)
		if err != nil {
			return err
		}
		if more {
			t.enqueue(f)
		}
	}
	return nil
}

// findWork queues the files that are due a turn. If there are none, it waits until there may be.
func (t *Tailer) findWork() error {
	now := time.Now()
	t.takeNotices()
	t.wakeDue(now)
	switch {
	case !now.Before(t.nextScan()):
		return t.scan()
	case len(t.queue) == 0:
		return t.idle()
	}
	return nil
}
