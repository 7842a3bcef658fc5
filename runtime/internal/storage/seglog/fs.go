package seglog

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/datadir"
)

// FS is the folder that holds a log.
type FS interface {
	// Open opens a file with the flags of os.OpenFile.
	Open(name string, flag int) (File, error)
	// List returns the names in the folder, sorted.
	List() ([]string, error)
	Remove(name string) error
	Rename(from, to string) error
	// Sync makes creations, removals and renames durable.
	Sync() error
}

// File is an open file of an FS.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Seeker
	io.Closer
	Truncate(size int64) error
	Sync() error
	// IsInPlace reports whether the name that the file was opened by still leads
	// to it, and it has at least size bytes.
	IsInPlace(size int64) (bool, error)
}

// Dir is a real folder, whose files are created for their owner only.
type Dir string

func (d Dir) path(name string) string { return filepath.Join(string(d), name) }

// Open implements FS.
func (d Dir) Open(name string, flag int) (File, error) {
	f, err := datadir.OpenFile(d.path(name), flag)
	if err != nil {
		return nil, err
	}
	return dirFile{f, d.path(name)}, nil
}

type dirFile struct {
	*os.File
	path string
}

func (f dirFile) IsInPlace(size int64) (bool, error) {
	opened, err := f.Stat()
	if err != nil {
		return false, err
	}
	named, err := os.Stat(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil && os.SameFile(opened, named) && opened.Size() >= size, err
}

// List implements FS.
func (d Dir) List() ([]string, error) {
	entries, err := os.ReadDir(string(d))
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Name()
	}
	return names, err
}

// Remove implements FS.
func (d Dir) Remove(name string) error { return os.Remove(d.path(name)) }

// Rename implements FS.
func (d Dir) Rename(from, to string) error { return os.Rename(d.path(from), d.path(to)) }

// Sync implements FS.
func (d Dir) Sync() error { return datadir.SyncDir(string(d)) }

// IsDiskFull reports whether err comes from a full disk or a spent quota.
func IsDiskFull(err error) bool {
	if runtime.GOOS == "windows" {
		const handleDiskFull, diskFull = syscall.Errno(39), syscall.Errno(112)
		if errors.Is(err, handleDiskFull) || errors.Is(err, diskFull) {
			return true
		}
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// IsOutOfDescriptors reports whether err comes from the process's or the system's limit on open files.
func IsOutOfDescriptors(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}

// writeFile creates and syncs a file, or leaves none.
func writeFile(dir FS, name string, fill func(File) error) error {
	f, err := dir.Open(name, os.O_RDWR|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	if err = fill(f); err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err != nil {
		_ = dir.Remove(name)
	}
	return err
}

func remove(dir FS, name string) error {
	if err := dir.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
