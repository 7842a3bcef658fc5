package dlq

import (
	"io"
	"os"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/seglog"
)

func diskUsed(dir string) (n int64) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			n += info.Size()
		}
	}
	return n
}

// smallDisk is a real folder that cannot grow past its capacity.
type smallDisk struct {
	seglog.Dir
	capacity atomic.Int64
}

type smallDiskFile struct {
	seglog.File
	disk *smallDisk
}

func (d *smallDisk) Open(name string, flag int) (seglog.File, error) {
	f, err := d.Dir.Open(name, flag)
	return smallDiskFile{f, d}, err
}

func (f smallDiskFile) WriteAt(p []byte, offset int64) (int, error) {
	size, _ := f.Seek(0, io.SeekEnd)
	if growth := offset + int64(len(p)) - size; growth > 0 && diskUsed(string(f.disk.Dir))+growth > f.disk.capacity.Load() {
		return 0, syscall.ENOSPC
	}
	return f.File.WriteAt(p, offset)
}

// onFullDisk returns a queue that holds letters 0 to 599 and has no space left.
func onFullDisk(t *testing.T, dropOldest bool) (*Queue, *smallDisk) {
	dir := t.TempDir()
	disk := &smallDisk{Dir: seglog.Dir(dir)}
	disk.capacity.Store(1 << 30)
	q, err := open(dir, disk, Options{MaxBytes: 4 << 20, DropOldest: dropOldest}, zerolog.Nop())
	must(t, err)
	t.Cleanup(func() { must(t, q.Close()) })
	must(t, q.Write(t.Context(), letters(0, 600)))
	disk.capacity.Store(diskUsed(dir))
	return q, disk
}

func TestFullDiskBlocksUntilThereIsRoom(t *testing.T) {
	for name, free := range map[string]func(*testing.T, *Queue, *smallDisk){
		"from scattered removals": func(t *testing.T, q *Queue, _ *smallDisk) {
			must(t, q.Visit(t.Context(), 1000, removeIf(func(n int) bool { return n%8 == 0 })))
		},
		"from another program": func(_ *testing.T, _ *Queue, d *smallDisk) { d.capacity.Add(1 << 20) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				q, disk := onFullDisk(t, false)
				if err := q.WriteNow(letters(600, 601)); !seglog.IsDiskFull(err) {
					t.Fatalf("WriteNow: %v", err)
				}
				done := make(chan error)
				go func() { done <- q.Write(t.Context(), letters(601, 640)) }()
				synctest.Wait()
				if s := q.Stats(); s.Letters != 600 || s.LastError == "" {
					t.Fatalf("%+v", s)
				}
				free(t, q, disk)
				must(t, <-done)
				if got := listed(t, q); !slices.Equal(got[len(got)-40:][:2], []int{599, 601}) {
					t.Fatalf("listed %v", got)
				}
			})
		})
	}
}

func TestFullDiskDropsOldest(t *testing.T) {
	q, _ := onFullDisk(t, true)
	must(t, q.Write(t.Context(), letters(600, 640)))
	got, s := listed(t, q), q.Stats()
	if s.Dropped == 0 || s.Dropped > 80 || got[0] != int(s.Dropped) || len(got) != 640-got[0] {
		t.Fatalf("listed %v with %+v", got, s)
	}
}
