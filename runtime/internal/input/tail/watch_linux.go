package tail

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/rs/zerolog"
)

const (
	watchedEvents = syscall.IN_MODIFY | syscall.IN_CREATE | syscall.IN_DELETE | syscall.IN_MOVE | syscall.IN_MOVE_SELF | syscall.IN_ONLYDIR
	// gatherTime lets the kernel merge the events of a busy writer, which would otherwise cost a wake-up for each line.
	gatherTime = 10 * time.Millisecond
	// maxWritten bounds the names that pile up during a stall; a scan finds the rest.
	maxWritten = 16 << 10
)

// watcher has inotify announce changes. These are only hints: scans find what it misses, as on a network disk.
type watcher struct {
	ready chan struct{}
	log   zerolog.Logger
	// events is nil if there is no inotify to be had.
	events     *os.File
	descriptor int
	watches    map[string]int
	complete   bool
	reading    sync.WaitGroup

	mu sync.Mutex
	// folders has each watch's path, without symbolic links.
	folders    map[int]string
	written    map[string]bool
	rearranged bool
}

func newWatcher(log zerolog.Logger) *watcher {
	w := &watcher{ready: make(chan struct{}, 1), log: log.Sample(&zerolog.BurstSampler{Burst: 1, Period: time.Hour})}
	var err error
	w.descriptor, err = syscall.InotifyInit1(syscall.IN_CLOEXEC | syscall.IN_NONBLOCK)
	if err != nil {
		w.log.Warn().Err(err).Msg("Cannot use inotify, so files are polled; see fs.inotify.max_user_instances")
		return w
	}
	w.events = os.NewFile(uintptr(w.descriptor), "inotify")
	w.reading.Go(w.read)
	return w
}

// watch replaces the set of folders, and reports whether any is new.
func (w *watcher) watch(wanted map[string]bool) (added bool) {
	if w.events == nil {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	watches := make(map[string]int, len(wanted))
	folders := make(map[int]string, len(wanted))
	w.complete = true
	for dir := range wanted {
		// For a folder that is watched already, this returns the same number.
		id, err := syscall.InotifyAddWatch(w.descriptor, dir, watchedEvents)
		if errors.Is(err, syscall.ENOSPC) {
			w.complete = false
			w.log.Warn().Str("path", dir).Msg("Cannot watch a folder, so its files are polled; see fs.inotify.max_user_watches")
		}
		if err != nil {
			continue
		}
		watches[dir] = id
		if w.watches[dir] != id {
			added = true
			folders[id], _ = filepath.EvalSymlinks(dir) // if it has gone, so have its files
		} else if folders[id] == "" {
			folders[id] = w.folders[id]
		}
	}
	for id := range w.folders {
		if _, ok := folders[id]; !ok {
			_, _ = syscall.InotifyRmWatch(w.descriptor, uint32(id)) // it fails if the folder has gone
		}
	}
	w.watches = watches
	w.folders = folders
	return added
}

func (w *watcher) isComplete() bool { return w.complete }

// take returns the files that were written since the last call, and whether names came or went.
func (w *watcher) take() (written map[string]bool, rearranged bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	written = w.written
	rearranged = w.rearranged
	w.written = nil
	w.rearranged = false
	return written, rearranged
}

func (w *watcher) read() {
	buffer := make([]byte, 64<<10)
	for {
		n, err := w.events.Read(buffer)
		if err != nil {
			return
		}
		w.note(buffer[:n])
		signal(w.ready)
		if n < len(buffer)/2 {
			time.Sleep(gatherTime)
		}
	}
}

func (w *watcher) note(events []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.written == nil {
		w.written = map[string]bool{}
	}
	for len(events) > 0 {
		id := int(int32(binary.NativeEndian.Uint32(events)))
		mask := binary.NativeEndian.Uint32(events[4:])
		end := syscall.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
		name := bytes.TrimRight(events[syscall.SizeofInotifyEvent:end], "\x00")
		if mask&syscall.IN_MODIFY != 0 && len(w.written) < maxWritten {
			w.written[filepath.Join(w.folders[id], string(name))] = true
		} else {
			w.rearranged = true
		}
		events = events[end:]
	}
}

func (w *watcher) close() {
	if w.events != nil {
		w.events.Close()
		w.reading.Wait()
	}
}
