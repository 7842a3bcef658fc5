package files

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/host/grant"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/datadir"
)

// appender is one open file.
type appender struct {
	*syncer
	place grant.Place
	used  time.Time // guarded by the Writer's lock

	writing sync.Mutex
	// syncFolder makes the file's name durable, on its first call.
	syncFolder func()
}

func openAppender(author Author, place grant.Place, fsync func(*os.File) error) (*appender, error) {
	if err := makeFolders(place); err != nil {
		return nil, err
	}
	file, err := open(place, os.O_WRONLY|os.O_APPEND|os.O_CREATE)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, err
	}
	a := &appender{syncer: &syncer{file: file, info: info, fsync: fsync}, place: place}
	a.reopen = a.openAgain
	a.syncFolder = sync.OnceFunc(func() {
		if info.Size() == 0 { // otherwise the file is not new
			_ = datadir.SyncDir(filepath.Dir(place.Path())) // not every file system can
		}
	})
	if a.endsMidLine() {
		if err := a.write(context.Background(), author, []byte("\n")); err != nil {
			file.Close()
			return nil, err
		}
	}
	return a, nil
}

// openAgain prefers the descriptor, which a rotation does not affect, but also works after close.
func (a *appender) openAgain() (*os.File, error) {
	if file, err := reopenDescriptor(a.file); err == nil {
		return file, nil
	}
	return open(a.place, os.O_RDWR)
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
func (a *appender) endsMidLine() bool {
	if !a.info.Mode().IsRegular() || a.info.Size() == 0 {
		return false
	}
	reader, err := open(a.place, os.O_RDONLY)
	if err != nil {
		return false
	}
	defer reader.Close()
	var last [1]byte
	_, err = reader.ReadAt(last[:], a.info.Size()-1)
	return err == nil && last[0] != '\n'
}

func (a *appender) write(ctx context.Context, author Author, data []byte) error {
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
	if err == nil {
		return a.noteWrite(author, data)
	}
	if written > 0 {
		if info, statErr := a.file.Stat(); statErr == nil {
			err = errors.Join(err, a.file.Truncate(info.Size()-int64(written)))
		}
	}
	return err
}

func (a *appender) sync() error {
	a.syncFolder()
	return a.syncer.sync()
}

// close returns the error of the last sync, which may be called again.
func (a *appender) close() error {
	if !a.info.Mode().IsRegular() {
		_ = a.file.Close() // which also ends a write that is blocked
		return nil
	}
	a.writing.Lock()
	defer a.writing.Unlock()
	err := a.sync()
	_ = a.file.Close() // it has nothing to report that the sync has not
	return err
}
