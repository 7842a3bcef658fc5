package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/host/grant"
)

// appender is one open file.
type appender struct {
	file *os.File
	info fs.FileInfo
	used time.Time // guarded by the Writer's lock

	writing sync.Mutex
	dirty   atomic.Bool
	syncing sync.Mutex
	// folder has yet to be synced, in case the file is new in it.
	folder string
}

func openAppender(place grant.Place) (*appender, error) {
	if err := makeFolders(place); err != nil {
		return nil, err
	}
	file, err := open(place, os.O_WRONLY|os.O_APPEND|os.O_CREATE)
	if err != nil {
		return nil, err
	}
	a := &appender{file: file, folder: filepath.Dir(place.Path())}
	if a.info, err = file.Stat(); err == nil && a.endsMidLine(place) {
		_, err = file.WriteString("\n")
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return a, nil
}

func makeFolders(place grant.Place) error {
	if place.Inner == "" {
		return os.MkdirAll(filepath.Dir(place.Base), folderMode)
	}
	if err := os.MkdirAll(place.Base, folderMode); err != nil {
		return err
	}
	root, err := os.OpenRoot(place.Base)
	if err != nil {
		return err
	}
	defer root.Close()
	return root.MkdirAll(filepath.Dir(place.Inner), folderMode)
}

// endsMidLine reports whether a crash left half a line, which would spoil the next one.
func (a *appender) endsMidLine(place grant.Place) bool {
	if !a.info.Mode().IsRegular() || a.info.Size() == 0 {
		return false
	}
	reader, err := open(place, os.O_RDONLY)
	if err != nil {
		return false
	}
	defer reader.Close()
	var last [1]byte
	_, err = reader.ReadAt(last[:], a.info.Size()-1)
	return err == nil && last[0] != '\n'
}

func (a *appender) write(ctx context.Context, data []byte) error {
	a.writing.Lock()
	defer a.writing.Unlock()
	if !a.info.Mode().IsRegular() {
		// Only a pipe can block for good, and only a pipe takes a deadline.
		_ = a.file.SetWriteDeadline(time.Time{})
		defer context.AfterFunc(ctx, func() { _ = a.file.SetWriteDeadline(time.Now()) })()
		_, err := a.file.Write(data)
		return err
	}
	written, err := a.file.Write(data)
	if written > 0 { // else it may be closed, and syncing it would fail
		a.dirty.Store(true)
	}
	if err != nil && written > 0 {
		if info, statErr := a.file.Stat(); statErr == nil {
			err = errors.Join(err, a.file.Truncate(info.Size()-int64(written)))
		}
	}
	return err
}

func (a *appender) sync() error {
	a.syncing.Lock()
	defer a.syncing.Unlock()
	if !a.dirty.Swap(false) {
		return nil
	}
	if a.folder != "" {
		// Not every system can sync a folder.
		if folder, err := os.Open(a.folder); err == nil {
			_ = folder.Sync()
			folder.Close()
		}
		a.folder = ""
	}
	return a.file.Sync()
}

func (a *appender) close() error {
	if a.info.Mode().IsRegular() {
		a.writing.Lock()
		defer a.writing.Unlock()
	}
	return errors.Join(a.sync(), a.file.Close())
}
