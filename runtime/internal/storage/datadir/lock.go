package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"
)

// ErrLocked means that another process holds a folder's lock.
var ErrLocked = errors.New("in use by another process")

// Lock keeps a folder to one process, through the file "lock" in it. It is safe for concurrent use.
type Lock struct {
	dir string

	mu   sync.Mutex
	held *flock.Flock
	file fs.FileInfo // of the file that is held
}

// Acquire creates a folder if need be, and locks it without waiting.
func Acquire(dir string) (*Lock, error) {
	l := &Lock{dir: dir}
	if err := l.Renew(); err != nil {
		return nil, err
	}
	return l, nil
}

// Renew creates and locks the folder again if it, or the lock's file, has been
// removed or replaced. Otherwise it costs one system call.
func (l *Lock) Renew() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	path := filepath.Join(l.dir, "lock")
	if current, err := os.Stat(path); err == nil && l.held != nil && os.SameFile(current, l.file) {
		return nil
	}
	if err := MkdirAll(l.dir); err != nil {
		return fmt.Errorf("creating %s: %w", l.dir, err)
	}
	held, file, err := lockFile(path)
	if err != nil {
		return fmt.Errorf("locking %s: %w", l.dir, err)
	}
	if l.held != nil {
		_ = l.held.Unlock() // its file is no longer in the folder
	}
	l.held = held
	l.file = file
	return nil
}

func lockFile(path string) (*flock.Flock, fs.FileInfo, error) {
	f, err := OpenFile(path, os.O_RDONLY|os.O_CREATE) // flock would create it for root
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	if err := errors.Join(err, f.Close()); err != nil {
		return nil, nil, err
	}
	lock := flock.New(path, flock.SetPermissions(fileMode))
	isHeld, err := lock.TryLock()
	if err == nil && !isHeld {
		err = ErrLocked
	}
	return lock, info, err
}

// Release unlocks the folder. Renew must not follow.
func (l *Lock) Release() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.held.Unlock()
}
