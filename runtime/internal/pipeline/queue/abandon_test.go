package queue

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/seglog"
)

type pusher interface {
	Push(*record.Chunk, *atomic.Int64) error
	Abandon()
}

// expectRefusals abandons a queue that has room for four events, while six are being pushed.
func expectRefusals(t *testing.T, q pusher) {
	push := func(maxWait time.Duration, texts ...string) <-chan error {
		c := chunkOf(texts...)
		c.Source = new(record.Source)
		c.MaxWait = maxWait
		c.Done = func(error) { t.Error("Done was called for a refused chunk") }
		result := make(chan error, 1)
		go func() { result <- q.Push(c, new(atomic.Int64)) }()
		synctest.Wait()
		return result
	}
	blocked := push(0, "a", "b", "c", "d", "e", "f")
	timed := push(time.Hour, "g")
	before := time.Now()
	q.Abandon()
	for result, want := range map[<-chan error]int{blocked: 4, timed: 0, push(0, "h"): 0} {
		var refused *RefusedError
		if err := <-result; !errors.As(err, &refused) || refused.Admitted != want || !errors.Is(err, record.ErrAbandoned) {
			t.Errorf("got %v, want a refusal after %d events", err, want)
		}
	}
	if waited := time.Since(before); waited > 0 {
		t.Errorf("the refusals took %v", waited)
	}
}

func TestAnAbandonedMemoryQueueRefuses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := NewMemory(Limits{BatchSize: 4, BatchDelay: time.Hour, MaxEvents: 4, MaxBytes: 100}, time.Now)
		expectRefusals(t, q)
		b, _, _ := q.Take(never)
		if len(b.Records) != 4 {
			t.Errorf("took %d events", len(b.Records))
		}
		q.Release(b)
	})
}

func TestAnAbandonedPersistedQueueKeepsItsLimitAndItsEvents(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		settings := PersistedSettings{Dir: dir, MaxBytes: 1 << 20, MaxEvents: 4}
		q := start(t, settings, func(string) bool { return false })
		expectRefusals(t, q)
		if left := q.end(); left != 4 {
			t.Errorf("%d events are left", left)
		}
		var delivered atomic.Int64
		start(t, settings, func(string) bool { return delivered.Add(1) > 0 }).end()
		if delivered.Load() != 4 {
			t.Errorf("the next run delivered %d events", delivered.Load())
		}
	})
}

func TestRunningOutOfDescriptorsIsBackpressure(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		disk := &flakyDisk{Dir: seglog.Dir(dir)}
		var problems problem.List
		var acknowledged, delivered atomic.Int64
		settings := PersistedSettings{Dir: dir, FS: disk, MaxBytes: 1 << 20, Problems: problems.For("main", "", zerolog.Nop())}
		q := start(t, settings, func(string) bool { return delivered.Add(1) > 0 })
		// The first event finds a segment open for writing, which cannot be opened for reading.
		// The second finds none, since by then the queue has been emptied.
		q.push(nil, "opens a segment")
		advanceClock(checkpointDelay / 2)
		for _, want := range []string{cannotRead.Code, cannotWrite.Code} {
			disk.noDescriptors.Store(true)
			q.push(func(error) { acknowledged.Add(1) }, "x")
			advanceClock(time.Minute)
			if current := problems.Current(); !hasProblem(current, want) {
				t.Errorf("the problems are %v, want %s", current, want)
			}
			disk.noDescriptors.Store(false)
			advanceClock(time.Minute)
		}
		if left := q.end(); left != 0 || acknowledged.Load() != 2 || delivered.Load() != 3 || len(problems.Current()) > 0 {
			t.Errorf("%d left, %d acknowledged, %d delivered, problems %v", left, acknowledged.Load(), delivered.Load(), problems.Current())
		}
	})
}

func hasProblem(problems []problem.Problem, code string) bool {
	return slices.ContainsFunc(problems, func(p problem.Problem) bool { return p.Code == code })
}
