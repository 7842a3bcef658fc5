// Package files does the file and standard-output I/O of plugins.
package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/host/grant"
	"github.com/wasmpipe/wasmpipe/runtime/internal/limits"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

const (
	fileMode   = 0o640
	folderMode = 0o750
	// maxOpen is how many files are kept open, unless the share of descriptors is smaller.
	maxOpen   = 256
	idleLimit = 10 * time.Second
)

// Writer appends to files for the whole process, so that writes to one file
// never interleave. It is safe for concurrent use.
type Writer struct {
	maxOpen int
	fsync   func(*os.File) error

	mu   sync.Mutex
	open map[string]*appender
	// unsynced holds the files that were closed although their sync failed, until one succeeds.
	unsynced map[string]*appender
	// lost holds the closed files that no sync can mend. Their pipelines' syncs fail for good.
	lost           []*appender
	protected      map[string]bool
	protectedGlobs []string
	sweep          *time.Timer
}

// NewWriter returns a writer with no file open, which will be the only user of descriptors. That may be nil.
func NewWriter(descriptors *limits.Share) *Writer {
	return &Writer{
		maxOpen: min(maxOpen, descriptors.Size()), fsync: (*os.File).Sync,
		open: map[string]*appender{}, unsynced: map[string]*appender{}, protected: map[string]bool{},
	}
}

// IsAboutPath reports whether an error of Append lies in the path, so that trying again cannot help.
func IsAboutPath(err error) bool {
	for _, cause := range []error{ErrProtected, errEscapes, syscall.ENAMETOOLONG, syscall.EISDIR, syscall.ENOTDIR, syscall.EINVAL, syscall.ELOOP, fs.ErrExist} {
		if errors.Is(err, cause) {
			return true
		}
	}
	return false
}

var errEscapes = errors.New("a link leads out of the granted folder")

// Append adds data to a file, all of it or none.
func (w *Writer) Append(ctx context.Context, author Author, place grant.Place, data []byte) error {
	for {
		a, err := w.appenderFor(author, place)
		if err != nil {
			return err
		}
		// Another worker may have closed it to make room.
		if err := a.write(ctx, author, data); !errors.Is(err, fs.ErrClosed) {
			return err
		}
	}
}

func (w *Writer) appenderFor(author Author, place grant.Place) (*appender, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	path := place.Path()
	if a := w.open[path]; a != nil {
		// Every time, since what is written to a deleted file is lost.
		if info, err := os.Stat(path); err == nil && os.SameFile(info, a.info) {
			a.used = time.Now()
			return a, nil
		}
		w.close(path)
	}
	// A file takes nothing more until its earlier writes are synced, which bounds what has to be remembered.
	if a := w.unsynced[path]; a != nil {
		if err := w.trackClosed(path, a, a.sync()); err != nil {
			return nil, fmt.Errorf("syncing earlier writes: %s", err.Error()) // not wrapped: the path is not to blame
		}
	}
	if err := w.checkWritable(path); err != nil {
		return nil, err
	}
	if place.Inner != "" {
		inner, err := filepath.Rel(resolve(place.Base), resolve(path))
		if err != nil || !filepath.IsLocal(inner) {
			return nil, fmt.Errorf("%s: %w", path, errEscapes)
		}
		place.Inner = inner // os.Root refuses an absolute link, even one that stays inside
	}
	if len(w.open) >= w.maxOpen {
		w.closeLeastRecent()
	}
	a, err := openAppender(author, place, w.fsync)
	for isOutOfDescriptors(err) && len(w.open) > 0 {
		w.closeLeastRecent()
		a, err = openAppender(author, place, w.fsync)
	}
	if err != nil {
		return nil, err
	}
	a.used = time.Now()
	w.open[path] = a
	if w.sweep == nil {
		w.sweep = time.AfterFunc(idleLimit, w.closeIdle)
	}
	return a, nil
}

func (w *Writer) close(path string) {
	a := w.open[path]
	delete(w.open, path)
	_ = w.trackClosed(path, a, a.close()) // Sync returns it
}

// trackClosed remembers a closed file as long as its last sync's error calls for. It returns that error, unless trying again cannot help.
func (w *Writer) trackClosed(path string, a *appender, syncErr error) error {
	delete(w.unsynced, path)
	if errors.Is(syncErr, record.ErrOutputLost) {
		w.lost = append(w.lost, a)
		return nil
	}
	if syncErr != nil {
		w.unsynced[path] = a
	}
	return syncErr
}

func isOutOfDescriptors(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}

func (w *Writer) closeLeastRecent() {
	oldest := ""
	for path, a := range w.open {
		if oldest == "" || a.used.Before(w.open[oldest].used) {
			oldest = path
		}
	}
	w.close(oldest)
}

func (w *Writer) closeIdle() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for path, a := range w.open {
		if time.Since(a.used) >= idleLimit {
			w.close(path)
		}
	}
	for path, a := range w.unsynced {
		_ = w.trackClosed(path, a, a.sync()) // for pipelines that never ask for a sync
	}
	w.sweep = nil
	if len(w.open)+len(w.unsynced) > 0 {
		w.sweep = time.AfterFunc(idleLimit, w.closeIdle)
	}
}

// Sync makes durable all that has been appended to the files of the pipelines for which
// matches is true. After an error a later call may succeed, unless it wraps record.ErrOutputLost.
func (w *Writer) Sync(matches func(pipeline string) bool) (err error) {
	w.mu.Lock()
	appenders := slices.Concat(slices.Collect(maps.Values(w.open)), slices.Collect(maps.Values(w.unsynced)), w.lost)
	w.mu.Unlock()
	for _, a := range appenders {
		if a.isWrittenBy(matches) {
			err = errors.Join(err, a.sync())
		}
	}
	return err
}

// AnyPipeline makes Sync cover every file.
func AnyPipeline(string) bool { return true }

// Close syncs and closes every file.
func (w *Writer) Close() error {
	w.mu.Lock()
	if w.sweep != nil {
		w.sweep.Stop()
	}
	for path := range w.open {
		w.close(path)
	}
	w.mu.Unlock()
	return w.Sync(AnyPipeline)
}
