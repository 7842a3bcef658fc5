package tail

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"
)

const (
	maxOpenFiles = 128
	// maxOpenGzips is how many compressed files are read at a time. They stay open between turns, since they cannot seek.
	maxOpenGzips = 2
)

var (
	errMoved = errors.New("another file has taken the name")
	errBusy  = errors.New("too many files must stay open")
)

type fileID struct{ device, inode uint64 }

// place is where a file is, and when it was last written.
type place struct {
	id fileID
	// path is the name under which the file was last listed, and home that name without symbolic links.
	path, home string
	// at is where the file is now, without symbolic links.
	at       string
	modified time.Time
}

type file struct {
	place
	// size and modified are as of the last turn.
	size int64
	// stream is nil until the file has text, and it is clear whose text that is.
	stream *stream

	handle  *os.File
	content io.ReaderAt

	// stray is set for a file that is not listed, and is read because it was rotated from one that was.
	stray bool
	// tentative is set for a stray that is of interest only if it continues an orphan.
	tentative bool
	// nameless is set for an open file that was deleted or moved out of sight.
	nameless bool
	// dormant is set for a remembered file that the configuration does not select.
	dormant bool
	// caughtUp says that the last turn left nothing to do until the file changes.
	caughtUp bool
	queued   bool

	// foundIn and seenIn are the numbers of the first and the latest scan that saw the file.
	foundIn, seenIn int
	found, changed  time.Time
	failure         string
}

func (f *file) isUnchanged(info fs.FileInfo) bool {
	return info.Size() == f.size && info.ModTime().Equal(f.modified)
}

func (f *file) isOpenGzip() bool {
	_, ok := f.content.(*gzipContent)
	return ok
}

// open makes f.content ready. Files stay open while there is room, so that one can be finished after it is deleted.
func (t *Tailer) open(f *file) (fs.FileInfo, error) {
	if f.handle != nil {
		t.opened = append(slices.DeleteFunc(t.opened, func(other *file) bool { return other == f }), f)
		return f.handle.Stat()
	}
	if !t.makeRoom(IsGzip(f.at)) {
		return nil, errBusy
	}
	handle, err := openShared(f.at)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errMoved
	} else if err != nil {
		return nil, err
	}
	info, err := handle.Stat()
	if err == nil && (!info.Mode().IsRegular() || idOf(f.at, info) != f.id) {
		err = errMoved
	}
	if err != nil {
		handle.Close()
		return nil, err
	}
	f.handle, f.content, t.opened = handle, handle, append(t.opened, f)
	if IsGzip(f.at) {
		f.content = &gzipContent{ctx: t.ctx, file: handle}
	}
	return info, nil
}

// makeRoom closes the file that was used longest ago, if it must.
func (t *Tailer) makeRoom(forGzip bool) bool {
	gzips := 0
	for _, f := range t.opened {
		if forGzip && f.isOpenGzip() {
			gzips++
		}
	}
	if gzips >= maxOpenGzips {
		return false
	}
	if len(t.opened) < t.maxOpen {
		return true
	}
	i := slices.IndexFunc(t.opened, func(f *file) bool { return !f.nameless && !f.isOpenGzip() })
	if i < 0 {
		// A deleted file that has been read has the least to lose.
		if i = slices.IndexFunc(t.opened, func(f *file) bool { return f.nameless && f.caughtUp && !f.queued }); i >= 0 {
			t.forget(t.opened[i])
		}
		return i >= 0
	}
	t.shut(t.opened[i])
	return true
}

func (t *Tailer) shut(f *file) {
	if f.handle != nil {
		f.handle.Close()
		f.handle, f.content = nil, nil
		t.opened = slices.DeleteFunc(t.opened, func(other *file) bool { return other == f })
	}
}

func (t *Tailer) isTracked(f *file) bool { return t.files[f.id] == f }

func (t *Tailer) track(p place) *file {
	now := time.Now()
	f := &file{place: p, foundIn: t.scans, seenIn: t.scans, found: now, changed: now}
	t.files[p.id], t.dirty = f, true
	return f
}

func (t *Tailer) forget(f *file) {
	if f.stream != nil {
		t.orphan(f, false)
	}
	t.shut(f)
	delete(t.files, f.id)
	delete(t.waiting, f)
	t.dirty = true
}

// fail deals with a file that could not be opened or read.
func (t *Tailer) fail(f *file, err error) {
	switch {
	case t.ctx.Err() != nil:
	case errors.Is(err, errMoved):
		t.stale = true
	case errors.Is(err, errBusy):
		t.wakeAt(f, time.Now().Add(50*time.Millisecond))
	case f.tentative:
		t.forget(f)
	default:
		if err.Error() != f.failure {
			f.failure = err.Error()
			t.Failed(f.at, err)
		}
		if _, mayPass := errors.AsType[*fs.PathError](err); !mayPass {
			f.caughtUp = true // a damaged gzip stays so until it changes
		}
		if !f.nameless {
			t.shut(f)
		} else {
			t.forget(f)
		}
	}
}
