// Package watched reads a granted file again when it changes.
package watched

import (
	"errors"
	"runtime"
	"time"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

const largeFile = 1 << 20

// Content is what to do with a file.
type Content struct {
	// Admit, if set, may refuse the file by its size, before it takes any memory.
	Admit func(size int64) error
	// Load must keep no reference to data, and change nothing if it fails.
	Load func(data []byte) error
}

// File is a file that is watched.
type File struct {
	path     string
	interval time.Duration
	content  Content

	stamp   sdk.FileStamp
	due     time.Time
	problem string
}

// Open loads a file for the first time.
// It is looked at every so many seconds or, with 0 or less, never again.
func Open(path string, seconds float64, content Content) (*File, error) {
	const century = 100 * 365 * 24 * 3600
	f := &File{path: path, interval: time.Duration(min(seconds, century) * float64(time.Second)), content: content}
	return f, f.readIfChanged()
}

// Refresh loads the file if it is due and has changed. If that fails, the old content stays in use. A nil File does nothing.
func (f *File) Refresh() {
	if f == nil || f.interval <= 0 {
		return
	}
	now := sdk.Now()
	if now.Before(f.due) {
		return
	}
	f.due = now.Add(f.interval)
	if err := f.readIfChanged(); err != nil && err.Error() != f.problem {
		f.problem = err.Error()
		sdk.Log(sdk.LevelWarn, "Cannot read the file again, so what it held before stays in use: "+f.problem)
	}
}

func (f *File) readIfChanged() error {
	stamp, err := sdk.StatFile(f.path)
	if err != nil || stamp == f.stamp {
		return err
	}
	if f.content.Admit != nil {
		err = f.content.Admit(stamp.Size)
	}
	if err == nil {
		if stamp.Size > largeFile {
			runtime.GC() // what the last load left behind could otherwise fill the guest's memory
		}
		var data []byte
		if data, err = sdk.ReadFile(f.path); err != nil {
			return err
		}
		err = f.content.Load(data)
	}
	f.stamp = stamp
	if err != nil {
		return errors.New(f.path + ": " + err.Error())
	}
	f.problem = ""
	return nil
}
