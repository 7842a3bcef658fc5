package seglog

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"syscall"
)

const sector = 512

var (
	errInjected = errors.New("injected I/O error")
	errDead     = errors.New("the process has died")
)

// fakeFS keeps what the kernel has cached apart from what the disk holds.
type fakeFS struct {
	mu              sync.Mutex
	rng             *rand.Rand
	cached, durable map[string]*inode
	capacity        int // bytes; 0 means no limit
	failOneIn       int // chance that a change or a sync fails; 0 means never
	dieIn           int // changes and syncs until the process dies; 0 means never
	dead            bool
	bytesRead       int
	beforeSync      func() // runs unlocked, before a file is synced
}

type inode struct {
	cached, durable []byte
	dirty           map[int]bool // by sector
}

func newFakeFS(seed uint64) *fakeFS {
	return &fakeFS{rng: rand.New(rand.NewPCG(seed, 1)), cached: map[string]*inode{}, durable: map[string]*inode{}}
}

func resize(b []byte, n int) []byte { return append(b, make([]byte, max(0, n-len(b)))...)[:n] }

// writeBack moves dirty sectors to the disk. Like Linux, it forgets those it
// did not write.
func (n *inode) writeBack(keep func() bool) {
	if keep() {
		n.durable = resize(n.durable, len(n.cached))
	}
	for _, s := range slices.Sorted(maps.Keys(n.dirty)) {
		if from := s * sector; keep() && from < min(len(n.cached), len(n.durable)) {
			copy(n.durable[from:], n.cached[from:min(from+sector, len(n.cached))])
		}
	}
	clear(n.dirty)
}

// powerLoss keeps an arbitrary part of all that was not synced.
func (f *fakeFS) powerLoss() {
	share := []float64{0, 0.5, 0.9, 1}[f.rng.IntN(4)]
	keep := func() bool { return f.rng.Float64() < share }
	names := maps.Clone(f.durable)
	maps.Copy(names, f.cached)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		n := f.durable[name]
		if f.rng.IntN(2) == 0 {
			n = f.cached[name]
		}
		if n == nil {
			delete(names, name)
			continue
		}
		n.writeBack(keep)
		names[name] = &inode{slices.Clone(n.durable), slices.Clone(n.durable), map[int]bool{}}
	}
	f.cached, f.durable = names, maps.Clone(names)
}

func (f *fakeFS) fault() error {
	if f.dieIn--; f.dieIn == 0 {
		f.dead = true
	}
	if f.dead {
		return errDead
	}
	if f.failOneIn > 0 && f.rng.IntN(f.failOneIn) == 0 {
		return errInjected
	}
	return nil
}

func (f *fakeFS) used() (n int) {
	for _, file := range f.cached {
		n += len(file.cached)
	}
	return n
}

func (f *fakeFS) put(name string, data []byte) {
	f.cached[name] = &inode{slices.Clone(data), slices.Clone(data), map[int]bool{}}
}

func (f *fakeFS) change(do func()) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	err := f.fault()
	if err == nil {
		do()
	}
	return err
}

func (f *fakeFS) Open(name string, flag int) (File, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if flag&os.O_CREATE != 0 {
		if err := f.fault(); err != nil {
			return nil, err
		}
		if flag&os.O_EXCL != 0 && f.cached[name] != nil {
			return nil, fs.ErrExist
		}
		f.put(name, nil)
	}
	if f.cached[name] == nil {
		return nil, fs.ErrNotExist
	}
	return fakeFile{f, name, f.cached[name]}, nil
}

func (f *fakeFS) List() ([]string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Sorted(maps.Keys(f.cached)), nil
}

func (f *fakeFS) Remove(name string) error { return f.change(func() { delete(f.cached, name) }) }
func (f *fakeFS) Sync() error              { return f.change(func() { f.durable = maps.Clone(f.cached) }) }

func (f *fakeFS) Rename(from, to string) error {
	return f.change(func() {
		f.cached[to] = f.cached[from]
		delete(f.cached, from)
	})
}

type fakeFile struct {
	fs   *fakeFS
	name string
	*inode
}

func (f fakeFile) IsInPlace(size int64) (bool, error) {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	return f.fs.cached[f.name] == f.inode && int64(len(f.cached)) >= size, nil
}

func (f fakeFile) Close() error { return nil }

func (f fakeFile) Seek(int64, int) (int64, error) {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	return int64(len(f.cached)), nil
}

func (f fakeFile) Truncate(size int64) error {
	return f.fs.change(func() { f.cached = resize(f.cached, int(size)) })
}

func (f fakeFile) ReadAt(p []byte, offset int64) (n int, err error) {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	if n = copy(p, f.cached[min(offset, int64(len(f.cached))):]); n < len(p) {
		err = io.EOF
	}
	f.fs.bytesRead += n
	return n, err
}

func (f fakeFile) WriteAt(p []byte, offset int64) (int, error) {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	if f.fs.dead {
		return 0, errDead
	}
	at, err := int(offset), f.fs.fault()
	if err != nil {
		p = p[:f.fs.rng.IntN(len(p))]
	}
	if fits := len(f.cached) + max(0, f.fs.capacity-f.fs.used()) - at; f.fs.capacity > 0 && len(p) > fits {
		p, err = p[:max(0, fits)], syscall.ENOSPC
	}
	if len(p) > 0 {
		f.cached = resize(f.cached, max(len(f.cached), at+len(p)))
		copy(f.cached[at:], p)
		for s := at / sector; s*sector < at+len(p); s++ {
			f.dirty[s] = true
		}
	}
	return len(p), err
}

func (f fakeFile) Sync() error {
	if f.fs.beforeSync != nil {
		f.fs.beforeSync()
	}
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	err := f.fs.fault()
	if !errors.Is(err, errDead) {
		f.writeBack(func() bool { return err == nil || f.fs.rng.IntN(2) == 0 })
	}
	return err
}
