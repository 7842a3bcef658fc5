package queue

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event/decorate"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/seglog"
)

// flakyDisk tears writes and fails syncs at random, and after a number of them changes nothing more.
type flakyDisk struct {
	seglog.Dir
	mu               sync.Mutex
	random           *rand.Rand
	failOneIn, dieIn int
	dead, full       atomic.Bool
	noDescriptors    atomic.Bool
}

// inject decides whether an operation fails. It returns how much of size bytes gets written, and the error.
func (d *flakyDisk) inject(size int) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.dead.Load() {
		return 0, syscall.EIO
	}
	d.dieIn--
	if d.dieIn == 0 {
		d.dead.Store(true)
	} else if d.failOneIn == 0 || d.random.IntN(d.failOneIn) > 0 {
		return size, nil
	}
	return d.random.IntN(size + 1), syscall.EIO
}

func (d *flakyDisk) Open(name string, flag int) (seglog.File, error) {
	if d.dead.Load() {
		return nil, syscall.EIO
	}
	if d.noDescriptors.Load() {
		return nil, syscall.EMFILE
	}
	file, err := d.Dir.Open(name, flag)
	return flakyFile{file, d}, err
}

func (d *flakyDisk) Remove(name string) error {
	if err := d.Sync(); err != nil {
		return err
	}
	return d.Dir.Remove(name)
}

func (d *flakyDisk) Sync() error {
	_, err := d.inject(0)
	return err
}

type flakyFile struct {
	seglog.File
	disk *flakyDisk
}

func (f flakyFile) Sync() error { return f.disk.Sync() }

func (f flakyFile) Truncate(size int64) error {
	if err := f.disk.Sync(); err != nil {
		return err
	}
	return f.File.Truncate(size)
}

func (f flakyFile) WriteAt(data []byte, at int64) (int, error) {
	if f.disk.full.Load() {
		return 0, syscall.ENOSPC
	}
	n, injected := f.disk.inject(len(data))
	n, err := f.File.WriteAt(data[:n], at)
	return n, errors.Join(injected, err)
}

// running is a persisted queue with its workers, as in one run of a process.
type running struct {
	*Persisted
	abandon context.CancelFunc
	end     func() (left int64)
	failure error // what Run reported; read it after end
}

func start(t *testing.T, s PersistedSettings, deliver func(text string) bool) *running {
	t.Helper()
	s.Log = zerolog.Nop()
	if s.SyncOutputs == nil {
		s.SyncOutputs = func() error { return nil }
	}
	front := NewMemory(Limits{BatchSize: 5, BatchDelay: time.Millisecond, MaxEvents: 10, MaxBytes: 1 << 20}, time.Now)
	q, err := OpenPersisted(s, front)
	if err != nil {
		t.Fatal(err)
	}
	abandoned, abandon := context.WithCancel(context.Background())
	releasing, stopReleasing := context.WithCancel(context.Background())
	var workers, releaser sync.WaitGroup
	r := &running{Persisted: q, abandon: abandon}
	workers.Go(func() { q.Run(abandoned, func(err error) { r.failure = err }) })
	releaser.Go(func() { q.KeepReleasing(releasing) })
	for range 2 {
		workers.Go(func() {
			for b, _, open := front.Take(never); open; b, _, open = front.Take(never) {
				for _, r := range b.Records {
					if !deliver(string(b.Data[r.Start:r.End])) {
						for i := range b.Parts {
							b.Parts[i].Err = record.ErrAbandoned
						}
					}
				}
				front.Release(b)
			}
		})
	}
	r.end = func() int64 {
		q.EndInput()
		workers.Wait()
		stopReleasing()
		releaser.Wait()
		left, _, _ := q.Close()
		return left
	}
	return r
}

func (l *running) push(done func(error), texts ...string) {
	c := chunkOf(texts...)
	c.Source, c.Done = new(record.Source), done
	_ = l.Push(c, new(atomic.Int64)) // a refused chunk is never acknowledged
}

// advanceClock moves a synctest bubble's clock on, and lets all that then became due happen.
func advanceClock(d time.Duration) {
	<-time.After(d)
	synctest.Wait()
}

// The model: an acknowledged event ends up in an output that was synced. A crash loses what the output had not synced.
func TestNoAcknowledgedEventIsLost(t *testing.T) {
	for seed := range uint64(40) {
		dir := t.TempDir()
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 3))
			var mu sync.Mutex
			pushed, acknowledged, synced := map[string]bool{}, map[string]bool{}, map[string]bool{}
			for run := range 5 {
				disk, written := &flakyDisk{Dir: seglog.Dir(dir), random: rand.New(rand.NewPCG(seed, uint64(run)))}, []string{}
				l := start(t, PersistedSettings{Dir: dir, FS: disk, MaxBytes: 4000, MaxEvents: random.IntN(2) * 30, SyncOutputs: func() error {
					mu.Lock()
					defer mu.Unlock()
					for _, text := range written {
						synced[text] = synced[text] || !disk.dead.Load()
					}
					written = nil
					return nil
				}}, func(text string) bool {
					mu.Lock()
					defer mu.Unlock()
					written = append(written, text)
					if !pushed[text] {
						t.Errorf("seed %d: %q was never pushed", seed, text)
					}
					return !disk.dead.Load()
				})
				if run < 4 {
					disk.mu.Lock()
					disk.failOneIn, disk.dieIn = 10, 1+random.IntN(150)
					disk.mu.Unlock()
					time.AfterFunc(time.Minute, l.abandon)
				}
				for n := 0; n < 60 && !disk.dead.Load(); n++ {
					texts := make([]string, random.IntN(12))
					mu.Lock()
					for i := range texts {
						texts[i] = fmt.Sprint(run, n, i)
						pushed[texts[i]] = true
					}
					mu.Unlock()
					l.push(func(err error) {
						mu.Lock()
						defer mu.Unlock()
						for _, text := range texts {
							acknowledged[text] = err == nil
						}
					}, texts...)
					advanceClock(time.Duration(random.IntN(20)) * time.Millisecond)
				}
				if left := l.end(); run == 4 && left != 0 {
					t.Errorf("seed %d: %d events are left after a clean run", seed, left)
				}
			}
			for text, was := range acknowledged {
				if was && !synced[text] {
					t.Errorf("seed %d: %q was acknowledged and lost", seed, text)
				}
			}
		})
	}
}

func TestAFullQueueOrDiskIsBackpressure(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		disk, stalled := &flakyDisk{Dir: seglog.Dir(dir)}, make(chan struct{})
		var acknowledged, delivered atomic.Int64
		l := start(t, PersistedSettings{Dir: dir, FS: disk, MaxBytes: 1 << 20, MaxEvents: 100}, func(string) bool {
			<-stalled
			return delivered.Add(1) > 0
		})
		disk.full.Store(true)
		var pushing sync.WaitGroup
		pushing.Go(func() {
			for range 300 {
				l.push(func(error) { acknowledged.Add(1) }, "x")
			}
		})
		for _, want := range []int64{0, 100} {
			advanceClock(time.Minute)
			if acknowledged.Load() != want || l.Stats().Events != 100 {
				t.Errorf("%d acknowledged and %d held, want %d and 100", acknowledged.Load(), l.Stats().Events, want)
			}
			disk.full.Store(false)
		}
		if _, err := OpenPersisted(PersistedSettings{Dir: dir}, nil); !errors.Is(err, seglog.ErrLocked) {
			t.Errorf("opening it twice gave %v", err)
		}
		close(stalled)
		pushing.Wait()
		if left := l.end(); left != 0 || delivered.Load() != 300 {
			t.Errorf("%d left, %d delivered", left, delivered.Load())
		}
	})
}

// This entry was written by version 1, and must always be read the same.
const entryV1 = "018a80d0e2c6bfce972f7c7b226f726967696e223a7b22686f7374223a2268222c22746f706963223a2270222c22706172746974696f6e223a327d2c226465636f726174696f6e73223a7b226164645f6669656c64223a5b7b226669656c64223a2266222c2276616c756573223a5b2276225d7d5d2c226164645f746167223a5b2274225d7d7d0200000312010202096f6e650d0a7b7d"

func TestEntryVersion1(t *testing.T) {
	decorations, _ := decorate.Compile(decorate.Spec{AddTag: []string{"t"}, AddField: []decorate.AddField{{Field: "f", Values: []string{"v"}}}})
	source := &record.Source{Origin: event.Origin{Host: "h", Topic: "p", Partition: 2}, Decorations: decorations}
	records := []record.Record{{Start: 0, End: 3, Offset: 9}, {Start: 5, End: 7, Offset: 4, Format: record.JSON}}
	if got := hex.EncodeToString(appendEntry(nil, encodeSource(source), time.Unix(1700000000, 5), []byte("one\r\n{}"), records)); got != entryV1 {
		t.Errorf("writing gave %s", got)
	}
	entry, _ := hex.DecodeString(entryV1)
	var c record.Chunk
	if err := new(entryReader).read(entry, &c); err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(c.Received.UnixNano(), c.Source.Origin, c.Source.Decorations.Spec, c.Records, string(c.Data))
	if want := fmt.Sprint(1700000000000000005, source.Origin, decorations.Spec, records, "one\r\n{}"); got != want {
		t.Errorf("reading gave %s, want %s", got, want)
	}
	if entry[0]++; !errors.Is(new(entryReader).read(entry, &c), errNewerEntry) {
		t.Error("a newer entry was not refused as such")
	}
}

func FuzzEntry(f *testing.F) {
	entry, _ := hex.DecodeString(entryV1)
	f.Add(entry)
	f.Fuzz(func(t *testing.T, entry []byte) {
		var c record.Chunk
		if new(entryReader).read(entry, &c) != nil {
			return
		}
		for _, r := range c.Records {
			if r.Start > r.End || int(r.End) > len(c.Data) {
				t.Fatalf("%+v lies outside %d bytes", r, len(c.Data))
			}
		}
	})
}
