// Package watched reads a granted file again when it changes.
package watched

import (
	"errors"
	"time"

	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

// File is a file and what to do with its text.
type File struct {
	path     string
	interval time.Duration
	load     func(text []byte) error

	stamp   sdk.FileStamp
	due     time.Time
	problem string
}

// Open loads a file for the first time. Load must keep no reference to text, and change nothing if it fails.
// The file is looked at every so many seconds or, with 0 or less, never again.
func Open(path string, seconds float64, load func(text []byte) error) (*File, error) {
	const century = 100 * 365 * 24 * 3600
	f := &File{path: path, interval: time.Duration(min(seconds, century) * float64(time.Second)), load: load}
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
	text, err := sdk.ReadFile(f.path)
	if err != nil {
		return err
	}
	if text, err = sdk.DecodeText("utf-8", text); err == nil {
		err = f.load(text)
	}
	if f.stamp = stamp; err != nil {
		return errors.New(f.path + ": " + err.Error())
	}
	f.problem = ""
	return nil
}
