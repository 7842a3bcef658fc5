package sandbox

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A module's data is worth sharing between these sizes. Above the second, finding its end would slow the start.
const minImageBytes, maxImageBytes = 256 << 10, 16 << 20

// image lets a module's instances share the pages of its data until they write to them.
// In a Go module that is a third of an instance's memory, and most of it is never read.
type image struct {
	mu        sync.Mutex
	instances int
	// file is the cache's, or else is made at the second instance. It is nil without either.
	file *os.File
	size int
}

// open takes the data from a file, if that is there, for a module that has none of its own.
func (m *image) open(path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	m.size = int(info.Size())
	m.file, err = os.Open(path)
	return err
}

// share takes a region in which the module's own data has been laid out, and no code has run.
func (m *image) share(fresh *region) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.instances++
	if m.instances == 2 && m.file == nil && fresh.usable <= maxImageBytes {
		m.store(fresh.mapping[:fresh.usable])
	}
	if m.file == nil {
		return nil
	}
	if m.size > fresh.usable {
		return errors.New("it lies outside the module's memory")
	}
	fresh.mapped = m.size
	_, err := unix.MmapPtr(int(m.file.Fd()), 0, unsafe.Pointer(&fresh.mapping[0]), uintptr(m.size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_FIXED)
	return err
}

func (m *image) store(memory []byte) {
	zeros := make([]byte, pageSize)
	for len(memory) > 0 && bytes.Equal(memory[len(memory)-pageSize:], zeros) {
		memory = memory[:len(memory)-pageSize]
	}
	if len(memory) < minImageBytes {
		return
	}
	fd, err := unix.MemfdCreate("guest-data", unix.MFD_CLOEXEC)
	if err != nil {
		return
	}
	file := os.NewFile(uintptr(fd), "guest-data")
	if _, err := file.Write(memory); err != nil {
		file.Close()
		return
	}
	m.file = file
	m.size = len(memory)
}

// dropZeroPages gives back the pages that a guest has only cleared, as Go's runtime does to half a megabyte
// when it starts. They read as zeros all the same, which pages of the image would not.
func dropZeroPages(r *region) {
	if r.usable > maxImageBytes || r.usable == r.mapped {
		return
	}
	own := r.mapping[r.mapped:r.usable]
	page := os.Getpagesize()
	resident := make([]byte, len(own)/page)
	if _, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(&own[0])), uintptr(len(own)), uintptr(unsafe.Pointer(&resident[0]))); errno != 0 {
		return
	}
	zeros := make([]byte, page)
	for from := 0; from < len(resident); from++ {
		to := from
		for to < len(resident) && resident[to]&1 != 0 && bytes.Equal(own[to*page:][:page], zeros) {
			to++
		}
		if to > from {
			_ = unix.Madvise(own[from*page:to*page], unix.MADV_DONTNEED)
		}
		from = to
	}
}

func (m *image) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.file != nil {
		m.file.Close()
		m.file = nil
	}
}
