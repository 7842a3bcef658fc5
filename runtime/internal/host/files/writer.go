// Package files does the file and standard-output I/O of plugins.
package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/host/grant"
)

const (
	fileMode   = 0o640
	folderMode = 0o750
	maxOpen    = 256
	idleLimit  = 10 * time.Second
)

// Writer appends to files for the whole process, so that writes to one file
// never interleave. It is safe for concurrent use.
type Writer struct {
	mu        sync.Mutex
	open      map[string]*appender
	protected map[string]bool
	sweep     *time.Timer
	// syncFailure stays, because what a failed sync dropped cannot be known.
	syncFailure error
	// syncing makes Sync wait for the one under way, which may cover its writes.
	syncing sync.Mutex
}

// NewWriter returns a writer with no file open.
func NewWriter() *Writer {
	return &Writer{open: map[string]*appender{}, protected: map[string]bool{}}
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
func (w *Writer) Append(ctx context.Context, place grant.Place, data []byte) error {
	for {
		a, err := w.appenderFor(place)
		if err != nil {
			return err
		}
		// Another worker may have closed it to make room.
		if err := a.write(ctx, data); !errors.Is(err, fs.ErrClosed) {
			return err
		}
	}
}

func (w *Writer) appenderFor(place grant.Place) (*appender, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	path, now := place.Path(), time.Now()
	if a := w.open[path]; a != nil {
		// Every time, since what is written to a deleted file is lost.
		if info, err := os.Stat(path); err == nil && os.SameFile(info, a.info) {
			a.used = now
			return a, nil
		}
		w.close(path)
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
	if len(w.open) >= maxOpen {
		w.closeLeastRecent()
	}
	a, err := openAppender(place)
	if err != nil {
		return nil, err
	}
	a.used, w.open[path] = now, a
	if w.sweep == nil {
		w.sweep = time.AfterFunc(idleLimit, w.closeIdle)
	}
	return a, nil
}

func (w *Writer) close(path string) {
	w.syncFailure = errors.Join(w.syncFailure, w.open[path].close())
	delete(w.open, path)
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
	if w.sweep = nil; len(w.open) > 0 {
		w.sweep = time.AfterFunc(idleLimit, w.closeIdle)
	}
}

// Sync makes everything appended so far durable.
func (w *Writer) Sync() error {
	w.syncing.Lock()
	defer w.syncing.Unlock()
	w.mu.Lock()
	appenders := make([]*appender, 0, len(w.open))
	for _, a := range w.open {
		appenders = append(appenders, a)
	}
	w.mu.Unlock()

	var failure error
	for _, a := range appenders {
		failure = errors.Join(failure, a.sync())
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.syncFailure = errors.Join(w.syncFailure, failure)
	return w.syncFailure
}

// Close syncs and closes every file.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.sweep != nil {
		w.sweep.Stop()
	}
	for path := range w.open {
		w.close(path)
	}
	return w.syncFailure
}
