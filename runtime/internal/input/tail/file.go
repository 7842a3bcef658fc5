package tail

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/input/content"
)

const (
	maxOpenFiles = 128
	// maxOpenCompressed is how many compressed files are read at a time. They stay open between turns, since they cannot seek.
	maxOpenCompressed = 2
	// busyRetry is how long a file waits when it cannot be opened for lack of room.
	busyRetry = 50 * time.Millisecond
)

var (
	errMoved = errors.New("another file has taken the name")
	errBusy  = errors.New("too many files must stay open")
)

type fileID struct{ device, inode uint64 }

// location is where a file is, and when it was last written.
type location struct {
	id fileID
	// path is the name under which the file was last listed, and home that name without symbolic links.
	path, home string
	// at is where the file is now, without symbolic links.
	at       string
	modified time.Time
}

type file struct {
	location
	// size and modified are as of the last turn.
	size int64
	// stream is nil until the file has text, and it is clear whose text that is.
	stream *stream

	// handle is nil while the file is closed. Text reads from it, through a decompressor if the content needs one.
	handle *os.File
	text   io.ReaderAt

	// stray is set for a file that is not listed, and is read because it was rotated from one that was.
	stray bool
	// tentative is set for a stray that is of interest only if it continues an orphan.
	tentative bool
	// unlinked is set for an open file that was deleted, or moved to where it cannot be found.
	unlinked bool
	// unselected is set for a file in the saved offsets that the configuration no longer selects.
	unselected bool
	// skipped is set once the file has been reported as binary, or as a repeat of another.
	skipped bool
	// caughtUp says that the last turn left nothing to do until the file changes.
	caughtUp bool
	queued   bool

	// firstScan and lastScan are the numbers of the first and the latest scan that saw the file.
	firstScan, lastScan int
	found, changed      time.Time
}

func (f *file) isUnchanged(info fs.FileInfo) bool {
	return info.Size() == f.size && info.ModTime().Equal(f.modified)
}

// isDecompressing reports whether the file is open and compressed.
func (f *file) isDecompressing() bool {
	_, ok := f.text.(*decompressor)
	return ok
}

// open makes sure that f has a handle. Files stay open while there is room, so that one can be finished after it is deleted.
func (t *Tailer) open(f *file) (fs.FileInfo, error) {
	if f.handle != nil {
		t.removeFromOpened(f)
		t.opened = append(t.opened, f)
		return f.handle.Stat()
	}
	if !t.acquireDescriptor() {
		return nil, errBusy
	}
	handle, info, err := openSame(f.location)
	if err != nil {
		t.Descriptors.Release()
		return nil, err
	}
	f.handle = handle
	f.text = handle
	t.opened = append(t.opened, f)
	return info, nil
}

// openSame fails with errMoved unless the file is still where it was.
func openSame(l location) (*os.File, fs.FileInfo, error) {
	handle, err := openShared(l.at)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, errMoved
	} else if err != nil {
		return nil, nil, err
	}
	info, err := handle.Stat()
	if err == nil && (!info.Mode().IsRegular() || idOf(l.at, info) != l.id) {
		err = errMoved
	}
	if err != nil {
		handle.Close()
		return nil, nil, err
	}
	return handle, info, nil
}

// readHead returns the first sample of an open file's text, and starts to decompress the file if its content calls for that.
func (t *Tailer) readHead(f *file) ([]byte, error) {
	head, err := readSample(f.text, 0, sampleSize)
	compression := content.DetectCompression(head)
	if err != nil || compression == nil || f.isDecompressing() {
		return head, err
	}
	decompressing := 0
	for _, other := range t.opened {
		if other.isDecompressing() {
			decompressing++
		}
	}
	if decompressing >= maxOpenCompressed {
		return nil, errBusy
	}
	f.text = &decompressor{ctx: t.ctx, file: f.handle, compression: compression}
	return readSample(f.text, 0, sampleSize)
}

// acquireDescriptor takes one from the process's share, and closes a file first if it must.
func (t *Tailer) acquireDescriptor() bool {
	if len(t.opened) < cmp.Or(t.MaxOpenFiles, maxOpenFiles) && t.Descriptors.TryAcquire() {
		return true
	}
	if len(t.opened) > 0 && !t.closeLeastNeeded() {
		return false
	}
	// This takes the place of the one just closed, or is the one that each input may have.
	t.Descriptors.Overdraw()
	return true
}

// closeLeastNeeded closes the file that was used longest ago, of those that can be opened again cheaply.
func (t *Tailer) closeLeastNeeded() bool {
	if i := slices.IndexFunc(t.opened, func(f *file) bool { return !f.unlinked && !f.isDecompressing() }); i >= 0 {
		t.closeFile(t.opened[i])
		return true
	}
	// Of the rest, a deleted file that has been read has the least to lose.
	for _, f := range t.opened {
		if f.unlinked && f.caughtUp && !f.queued && (f.stream == nil || !f.stream.evicted) {
			t.forget(f)
			return true
		}
	}
	// Deleted files that wait for a verdict must not keep all others from being read.
	if i := slices.IndexFunc(t.opened, func(f *file) bool { return f.unlinked && t.held[f] }); i >= 0 {
		t.forget(t.opened[i])
		return true
	}
	return false
}

func (t *Tailer) closeFile(f *file) {
	if f.handle == nil {
		return
	}
	f.handle.Close()
	f.handle = nil
	f.text = nil
	t.removeFromOpened(f)
	t.Descriptors.Release()
}

// stopDecompressing frees the decompressor, so that another compressed file can have its turn.
func (f *file) stopDecompressing() {
	if f.isDecompressing() {
		f.text = f.handle
	}
}

func (t *Tailer) removeFromOpened(f *file) {
	t.opened = slices.DeleteFunc(t.opened, func(other *file) bool { return other == f })
}

func (t *Tailer) isTracked(f *file) bool { return t.files[f.id] == f }

func (t *Tailer) track(l location) *file {
	now := time.Now()
	f := &file{location: l, firstScan: t.scans, lastScan: t.scans, found: now, changed: now}
	t.files[l.id] = f
	t.dirty = true
	return f
}

func (t *Tailer) forget(f *file) {
	if f.stream != nil {
		t.orphan(f, false)
	}
	t.closeFile(f)
	t.clearFailure(f)
	delete(t.files, f.id)
	delete(t.waiting, f)
	delete(t.repeats, f)
	delete(t.held, f)
	t.dirty = true
}

// fail deals with a file that could not be opened or read.
func (t *Tailer) fail(f *file, err error) {
	switch {
	case t.ctx.Err() != nil:
	case errors.Is(err, errMoved):
		t.stale = true
	case errors.Is(err, errBusy):
		t.wakeAt(f, time.Now().Add(busyRetry))
	case f.tentative:
		t.forget(f)
	default:
		t.reportFailure(f, err)
		if isDamage(err) {
			f.caughtUp = true
		}
		if f.unlinked {
			t.forget(f)
		} else {
			t.closeFile(f)
		}
	}
}
