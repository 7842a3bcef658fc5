package dlq

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/seglog"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openAt(t *testing.T, dir string, o Options) *Queue {
	t.Helper()
	q, err := Open(dir, o, zerolog.Nop())
	must(t, err)
	t.Cleanup(func() { must(t, q.Close()) })
	return q
}

// letters returns letters of one size, numbered from up to but not including to.
func letters(from, to int) (list []Letter) {
	for i := from; i < to; i++ {
		list = append(list, Letter{Event: fmt.Appendf(nil, `{"m":"%1000s"}`, ""), Reason: fmt.Sprintf("%05d", i)})
	}
	return list
}

func roomFor(n int64) int64 { return n * storedBytes(appendLetter(nil, &letters(0, 1)[0])) }

func number(l Letter) int {
	n, _ := strconv.Atoi(l.Reason)
	return n
}

func listed(t *testing.T, q *Queue) (numbers []int) {
	t.Helper()
	must(t, List(q.dir, func(l Letter) error { numbers = append(numbers, number(l)); return nil }))
	return numbers
}

func expect(t *testing.T, q *Queue, want ...int) {
	t.Helper()
	if got := listed(t, q); !slices.Equal(got, want) || q.Stats().Letters != int64(len(want)) {
		t.Fatalf("listed %v with %+v, want %v", got, q.Stats(), want)
	}
}

func removeIf(marked func(n int) bool) func([]Letter) ([]bool, error) {
	return func(page []Letter) (remove []bool, _ error) {
		for _, l := range page {
			remove = append(remove, marked(number(l)))
		}
		return remove, nil
	}
}

var sampleLetter = Letter{
	Event: []byte(`{"a":"é","@metadata":{}}`), Plugin: "search", Name: "elasticsearch", Kind: "output",
	Routes: []string{"r1", ""}, Reason: "400\nbad", Time: time.Date(2030, 1, 2, 3, 4, 5, 6, time.UTC), Exhausted: true,
}

func TestLetterFormat(t *testing.T) {
	const version1 = "\x01\x01\xa5\xaa\xf5\x86\x07\x06\x06search\x0delasticsearch\x06output\x07400\nbad" +
		"\x02\x02r1\x00\x19" + `{"a":"é","@metadata":{}}`
	if got, err := decodeLetter([]byte(version1)); err != nil || !reflect.DeepEqual(got, sampleLetter) {
		t.Fatalf("decoded %+v, %v", got, err)
	}
	for n := range len(version1) {
		if _, err := decodeLetter([]byte(version1[:n])); err == nil {
			t.Errorf("accepted the first %d bytes", n)
		}
	}
	if _, err := decodeLetter([]byte("\x02" + version1[1:])); !errors.Is(err, seglog.ErrNewerFormat) {
		t.Errorf("version 2: %v", err)
	}
}

func TestKeyAndGuardFollowTheEvent(t *testing.T) {
	plain := appendLetter(nil, &sampleLetter)
	for tail, fields := range map[string][2]string{"\x01k\x02gg": {"k", "gg"}, "\x00\x01g": {"", "g"}} {
		want := sampleLetter
		want.Key, want.Guard = fields[0], fields[1]
		stored := appendLetter(nil, &want)
		if string(stored) != string(plain)+tail {
			t.Errorf("stored as %q", stored)
		}
		if got, err := decodeLetter(append(stored, "a later field"...)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("decoded %+v, %v", got, err)
		}
	}
}

func TestWriteFittingKeepsToTheLimit(t *testing.T) {
	for name, c := range map[string]struct {
		options Options
		room    int64
		want    []int
		written int
	}{
		"block":       {Options{MaxBytes: roomFor(4)}, roomFor(2), []int{0, 1, 2, 3}, 2},
		"drop_oldest": {Options{MaxBytes: roomFor(4), DropOldest: true}, roomFor(4), []int{2, 3, 4, 5}, 4},
		"no limit":    {Options{}, math.MaxInt64, []int{0, 1, 2, 3, 4, 5, 6}, 5},
	} {
		t.Run(name, func(t *testing.T) {
			q := openAt(t, t.TempDir(), c.options)
			must(t, q.Write(t.Context(), letters(0, 2)))
			if room := q.Room(); room != c.room {
				t.Errorf("room for %d bytes, want %d", room, c.room)
			}
			if written, err := q.WriteFitting(letters(2, 7)); written != c.written || errors.Is(err, ErrFull) != (written < 5) {
				t.Errorf("wrote %d, %v", written, err)
			}
			expect(t, q, c.want...)
		})
	}
	empty := openAt(t, t.TempDir(), Options{MaxBytes: 10, DropOldest: true})
	if written, err := empty.WriteFitting(letters(0, 1)); written != 0 || !errors.Is(err, ErrFull) {
		t.Errorf("a letter above the limit: wrote %d, %v", written, err)
	}
}

func TestCreatedOnFirstUseAndLocked(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "dlq", "main")
	q, rival := openAt(t, dir, Options{}), openAt(t, dir, Options{})
	must(t, errors.Join(q.Write(t.Context(), nil), q.WriteNow(nil), q.Visit(t.Context(), 1, nil)))
	expect(t, q)
	if _, err := os.Stat(filepath.Dir(dir)); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("an unused queue left a folder: %v", err)
	}
	want := []Letter{sampleLetter, {Event: []byte("{}")}}
	must(t, q.Write(t.Context(), want))
	if _, err := Open(dir, Options{}, zerolog.Nop()); !errors.Is(err, ErrLocked) {
		t.Fatalf("second Open: %v", err)
	}
	if err := rival.Write(t.Context(), want); !errors.Is(err, ErrLocked) {
		t.Fatalf("rival's Write: %v", err)
	}
	must(t, q.Close())
	var got []Letter
	must(t, rival.Visit(t.Context(), 1, func(page []Letter) ([]bool, error) { got = append(got, page...); return nil, nil }))
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("visited %+v", got)
	}
}

func TestVisit(t *testing.T) {
	q := openAt(t, t.TempDir(), Options{})
	must(t, q.Write(t.Context(), letters(0, 5)))
	var sizes []int
	must(t, q.Visit(t.Context(), 2, func(page []Letter) ([]bool, error) {
		n := 5 + len(sizes)
		sizes = append(sizes, len(page))
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if err := q.Visit(ctx, 1, nil); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("second Visit: %v", err)
		}
		return []bool{true}, q.Write(t.Context(), letters(n, n+1))
	}))
	if !slices.Equal(sizes, []int{2, 2, 1}) {
		t.Fatalf("page sizes %v", sizes)
	}
	expect(t, q, 1, 3, 5, 6, 7)

	stop := errors.New("stop")
	if err := q.Visit(t.Context(), 2, func([]Letter) ([]bool, error) { return []bool{false, true}, stop }); !errors.Is(err, stop) {
		t.Fatalf("Visit: %v", err)
	}
	expect(t, q, 1, 5, 6, 7)
}

func TestFullQueueBlocks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := openAt(t, t.TempDir(), Options{MaxBytes: roomFor(3)})
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		var partial *WriteError
		if err := q.Write(ctx, letters(0, 5)); !errors.Is(err, context.DeadlineExceeded) || !errors.As(err, &partial) || partial.Written != 3 {
			t.Fatalf("Write: %#v", err)
		}
		done := make(chan error)
		block := func(n int) {
			go func() { done <- q.Write(t.Context(), letters(n, n+1)) }()
			synctest.Wait()
			if slices.Contains(listed(t, q), n) {
				t.Fatalf("letter %d went into a full queue", n)
			}
		}
		block(3)
		must(t, q.Visit(t.Context(), 9, removeIf(func(n int) bool { return n == 1 })))
		must(t, <-done)
		block(4)
		q.SetOptions(Options{MaxBytes: roomFor(4)})
		must(t, <-done)
		must(t, q.WriteNow(letters(5, 6)))
		block(6)
		must(t, q.Close())
		if err := <-done; !errors.Is(err, ErrClosed) {
			t.Fatalf("Write during Close: %v", err)
		}
		expect(t, q, 0, 2, 3, 4, 5)
	})
}

func TestOversizedLetterEntersAnEmptyQueue(t *testing.T) {
	q := openAt(t, t.TempDir(), Options{MaxBytes: 10})
	must(t, q.Write(t.Context(), letters(0, 1)))
	expect(t, q, 0)
}

func TestDropOldest(t *testing.T) {
	var log strings.Builder
	var problems problem.List
	o := Options{MaxBytes: roomFor(3), DropOldest: true, Problems: problems.For("main", "", zerolog.New(&log))}
	q, err := Open(t.TempDir(), o, zerolog.Nop())
	must(t, err)
	defer q.Close()
	must(t, q.Write(t.Context(), letters(0, 8)))
	expect(t, q, 5, 6, 7)
	must(t, q.Visit(t.Context(), 9, func([]Letter) ([]bool, error) {
		return []bool{true, true}, q.Write(t.Context(), letters(8, 9)) // drops 5 from under the Visit
	}))
	expect(t, q, 7, 8)
	if s := q.Stats(); s.Dropped != 6 || problems.Losses()[0].Lost != 6 || s.Bytes != roomFor(2) || !strings.Contains(log.String(), "Dropped the oldest") {
		t.Fatalf("%+v, log %s", s, &log)
	}
}

func TestScatteredLettersDoNotPinDiskSpace(t *testing.T) {
	const writers, each = 4, 1000
	o := Options{MaxBytes: roomFor(600)}
	q := openAt(t, t.TempDir(), o)
	var wg sync.WaitGroup
	for w := range writers {
		wg.Go(func() {
			for n := w * each; n < (w+1)*each; n += 100 {
				if err := q.Write(t.Context(), letters(n, n+100)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	for removed := 0; removed < writers*each*49/50 && !t.Failed(); {
		must(t, q.Visit(t.Context(), 200, removeIf(func(n int) bool {
			if n%50 != 0 {
				removed++
			}
			return n%50 != 0
		})))
		listed(t, q)
		if s := q.Stats(); s.Bytes > o.MaxBytes {
			t.Fatalf("over the limit: %+v", s)
		}
	}
	wg.Wait()
	if got := listed(t, q); len(got) != writers*each/50 || slices.ContainsFunc(got, func(n int) bool { return n%50 != 0 }) {
		t.Fatalf("left %v", got)
	}
	if used := diskUsed(q.dir); used > roomFor(writers*each/2) {
		t.Fatalf("%d bytes on disk", used)
	}
}

func TestDamageIsReported(t *testing.T) {
	q := openAt(t, t.TempDir(), Options{})
	must(t, errors.Join(q.WriteNow(letters(0, 3)), q.Close()))
	names, _ := filepath.Glob(filepath.Join(q.dir, "*.seg"))
	data, err := os.ReadFile(names[0])
	must(t, err)
	must(t, os.WriteFile(names[0], []byte(strings.Replace(string(data), "00001", "0000X", 1)), 0o600))
	q = openAt(t, q.dir, Options{})
	must(t, q.Visit(t.Context(), 9, removeIf(func(n int) bool { return n == 0 })))
	expect(t, q, 2)
	if !strings.Contains(q.Stats().LastError, "letters lost: 1") {
		t.Fatalf("%+v", q.Stats())
	}
}
