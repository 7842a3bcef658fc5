package seglog

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mustLoad(t testing.TB, o Options) *Log {
	t.Helper()
	l, err := load(o)
	must(t, err)
	return l
}

// fill appends and syncs records, each of weight 2.
func fill(t testing.TB, l *Log, records ...string) {
	t.Helper()
	first := l.End()
	for _, r := range records {
		_, err := l.Append([]byte(r), 2)
		must(t, err)
	}
	must(t, l.Sync(first))
}

func readAll(t testing.TB, l *Log) (records []string, refs []Ref) {
	t.Helper()
	for c := l.Cursor(); ; {
		ref, data, err := c.Next()
		if errors.Is(err, io.EOF) {
			return records, refs
		}
		must(t, err)
		records, refs = append(records, string(data)), append(refs, ref)
	}
}

func expect(t testing.TB, l *Log, want ...string) {
	t.Helper()
	if got, _ := readAll(t, l); !slices.Equal(got, want) {
		t.Fatalf("read %.40q, want %.40q", got, want)
	}
	if got := l.Outstanding(); got.Records != int64(len(want)) || got.Weight != 2*got.Records {
		t.Fatalf("Outstanding() = %+v with %d records", got, len(want))
	}
}

func numbered(n, size int) (records []string) {
	for i := range n {
		records = append(records, fmt.Sprintf("%0*d", size, i))
	}
	return records
}

func TestLockAndPermissions(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a", "b")
	l, err := Open(dir, Options{})
	must(t, err)
	fill(t, l, "x")
	if _, err := Open(dir, Options{}); !errors.Is(err, ErrLocked) {
		t.Fatalf("second Open: %v", err)
	}
	must(t, l.Close())
	if _, err := l.Append(nil, 0); !errors.Is(err, ErrClosed) {
		t.Fatalf("Append after Close: %v", err)
	}
	for _, name := range []string{".", "lock", inventoryName, segmentName(1)} {
		info, err := os.Stat(filepath.Join(dir, name))
		must(t, err)
		if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
	}
	l, err = Open(dir, Options{})
	must(t, err)
	expect(t, l, "x")
	must(t, l.Close())
}

func TestRecordSizesAndCounts(t *testing.T) {
	files := newFakeFS(1)
	l := mustLoad(t, Options{FS: files})
	records := append(numbered(maxRecords+5, 1), "", strings.Repeat("x", 3*readAhead), "end")
	fill(t, l, records...)
	if _, err := l.Append(make([]byte, MaxRecordBytes+1), 1); !errors.Is(err, ErrTooLarge) {
		t.Fatalf("oversized Append: %v", err)
	}
	expect(t, mustLoad(t, Options{FS: files}), records...)
}

func TestOpenAfterCrashReadsOnlyHeadersAndTail(t *testing.T) {
	files := newFakeFS(1)
	o := Options{FS: files, SegmentBytes: 512 << 10}
	l := mustLoad(t, o)
	fill(t, l, numbered(1000, 10_000)...)
	files.powerLoss()
	files.bytesRead = 0
	if got, want := mustLoad(t, o).Outstanding(), l.Outstanding(); got != want {
		t.Fatalf("Outstanding() = %+v, want %+v", got, want)
	}
	if files.bytesRead > 1<<20 {
		t.Fatalf("read %d of %d bytes", files.bytesRead, files.used())
	}
}

func TestAppendsGoOnDuringASharedSync(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		files, gate := newFakeFS(1), make(chan struct{})
		var syncs atomic.Int32
		files.beforeSync = func() { syncs.Add(1); <-gate }
		l := mustLoad(t, Options{FS: files})
		var wg sync.WaitGroup
		for range 20 {
			wg.Go(func() { fill(t, l, "x") })
			synctest.Wait()
		}
		if got, _ := readAll(t, l); len(got) != 0 || l.Outstanding().Records != 20 {
			t.Errorf("during the sync: %d readable, %+v", len(got), l.Outstanding())
		}
		close(gate)
		wg.Wait()
		if syncs.Load() != 2 {
			t.Errorf("%d syncs, want 2", syncs.Load())
		}
	})
}

func TestFailedSyncAlsoFailsRecordsAppendedDuringIt(t *testing.T) {
	files := newFakeFS(1)
	l := mustLoad(t, Options{FS: files})
	fill(t, l, "before")
	first, err := l.Append([]byte("first"), 2)
	must(t, err)
	var during Pos
	files.beforeSync = func() {
		during, err = l.Append([]byte("during"), 2)
		files.failOneIn = 1
	}
	if l.Sync(first) == nil || err != nil {
		t.Fatalf("Sync succeeded, or Append failed: %v", err)
	}
	files.beforeSync, files.failOneIn = nil, 0
	fill(t, l, "after")
	if !errors.Is(l.Sync(during), errInjected) {
		t.Fatal("a discarded record was called durable")
	}
	expect(t, l, "before", "after")
}

func TestCompactOnAFullDisk(t *testing.T) {
	files := newFakeFS(1)
	o := Options{FS: files, SegmentBytes: 64 << 10, Reserve: true}
	l := mustLoad(t, o)
	fill(t, l, numbered(300, 1000)...)
	files.capacity = files.used()
	records, refs := readAll(t, l)
	var want []string
	for i, ref := range refs {
		if i%3 == 0 {
			l.Release(ref)
		} else {
			want = append(want, records[i])
		}
	}
	must(t, l.Compact(0))
	more := numbered(50, 1000)
	fill(t, l, more...)
	files.powerLoss()
	expect(t, mustLoad(t, o), append(want, more...)...)
}

func TestConcurrentUse(t *testing.T) {
	const writers, each = 4, 300
	files := newFakeFS(1)
	l := mustLoad(t, Options{FS: files, SegmentBytes: headerBytes + 2000})
	var wg sync.WaitGroup
	for w := range writers {
		wg.Go(func() {
			for i := range each {
				fill(t, l, fmt.Sprint(w, " ", i))
			}
		})
	}
	wg.Go(func() {
		for range 300 {
			if err := errors.Join(l.Compact(0), Scan(files, func([]byte, uint32) error { return nil })); err != nil {
				t.Error(err)
			}
			runtime.Gosched()
		}
	})
	var next [writers]int
	var want []string
	for c, n := l.Cursor(), 0; n < writers*each; {
		ref, data, err := c.Next()
		if errors.Is(err, io.EOF) {
			runtime.Gosched()
			continue
		}
		must(t, err)
		w := data[0] - '0'
		if string(data) != fmt.Sprint(w, " ", next[w]) {
			t.Fatalf("read %q, want number %d", data, next[w])
		}
		next[w]++
		if n++; n%10 == 0 {
			want = append(want, string(data))
		} else {
			l.Release(ref)
		}
	}
	wg.Wait()
	must(t, l.Close())
	expect(t, mustLoad(t, Options{FS: files}), want...)
}
