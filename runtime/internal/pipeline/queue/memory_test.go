package queue

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

func never() bool { return false }

func chunkOf(texts ...string) *record.Chunk {
	c := new(record.Chunk)
	for _, text := range texts {
		c.Append(record.Text, []byte(text), 0)
		c.Data = append(c.Data, '\n')
	}
	return c
}

func push(t *testing.T, q *Memory, c *record.Chunk) {
	if err := q.Push(c, new(atomic.Int64)); err != nil {
		t.Error(err)
	}
}

func TestWhenABatchLeaves(t *testing.T) {
	limits := Limits{BatchSize: 3, BatchDelay: 50 * time.Millisecond, MaxEvents: 6, MaxBytes: 100}
	for name, c := range map[string]struct {
		then  func(t *testing.T, q *Memory)
		size  int
		after time.Duration
	}{
		"the delay runs from the first event": {func(t *testing.T, q *Memory) { push(t, q, chunkOf("b")) }, 2, 50 * time.Millisecond},
		"full":                                {func(t *testing.T, q *Memory) { push(t, q, chunkOf("b", "c", "d")) }, 3, 20 * time.Millisecond},
		"end of input":                        {func(_ *testing.T, q *Memory) { q.EndInput() }, 1, 20 * time.Millisecond},
		"no room for more":                    {func(t *testing.T, q *Memory) { push(t, q, chunkOf(strings.Repeat("b", 200), "c")) }, 2, 20 * time.Millisecond},
		"a sender waits": {func(t *testing.T, q *Memory) {
			urgent := chunkOf("b")
			urgent.Urgent = true
			push(t, q, urgent)
		}, 2, 20 * time.Millisecond},
	} {
		synctest.Test(t, func(t *testing.T) {
			q, start := NewMemory(limits, time.Now), time.Now()
			push(t, q, chunkOf("a"))
			time.AfterFunc(20*time.Millisecond, func() { c.then(t, q) })
			if b, _, _ := q.Take(never); len(b.Records) != c.size || time.Since(start) != c.after {
				t.Errorf("%s: %d events after %v, want %d after %v", name, len(b.Records), time.Since(start), c.size, c.after)
			}
		})
	}
}

func TestMaxWaitRefusesAWholeChunk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := NewMemory(Limits{BatchSize: 1, MaxEvents: 1, MaxBytes: 100}, time.Now)
		push(t, q, chunkOf("a"))
		late, start := chunkOf("b", "c"), time.Now()
		late.MaxWait, late.Done = time.Second, func(error) { t.Error("Done was called") }
		var admitted atomic.Int64
		if err := q.Push(late, &admitted); !errors.Is(err, record.ErrFull) || admitted.Load() != 0 || time.Since(start) != time.Second {
			t.Errorf("got %v with %d admitted after %v", err, admitted.Load(), time.Since(start))
		}
	})
}

func TestEveryRecordArrivesOnceAndIsAcknowledgedAfter(t *testing.T) {
	synctest.Test(t, testEveryRecordArrivesOnce)
}

func testEveryRecordArrivesOnce(t *testing.T) {
	const sources, chunks = 4, 200
	limits := Limits{BatchSize: 7, BatchDelay: time.Millisecond, MaxEvents: 21, MaxBytes: 400}
	q := NewMemory(limits, time.Now)
	var taken sync.Map
	var pushers, takers, acks sync.WaitGroup
	for source := range sources {
		pushers.Go(func() {
			random := rand.New(rand.NewPCG(uint64(source), 2))
			for n := range chunks {
				texts := make([]string, random.IntN(20))
				for i := range texts {
					texts[i] = fmt.Sprint(source, n, i, strings.Repeat("x", random.IntN(60)))
				}
				c := chunkOf(texts...)
				acks.Add(1)
				c.Done = func(err error) {
					defer acks.Done()
					for _, text := range texts {
						if _, ok := taken.Load(text); !ok || err != nil {
							t.Errorf("%q was acknowledged (%v) before it was taken", text, err)
						}
					}
				}
				push(t, q, c)
				if s := q.Stats(); s.Events > s.MaxEvents || s.Bytes > s.MaxBytes+80 {
					t.Errorf("the queue holds %+v", s)
				}
			}
		})
	}
	for range 3 {
		takers.Go(func() {
			for b, _, open := q.Take(never); open; b, _, open = q.Take(never) {
				for _, r := range b.Records {
					if _, twice := taken.LoadOrStore(string(b.Data[r.Start:r.End]), true); twice || len(b.Records) > limits.BatchSize {
						t.Errorf("%q came twice, or in a batch of %d", b.Data[r.Start:r.End], len(b.Records))
					}
				}
				q.Release(b)
			}
		})
	}
	pushers.Wait()
	q.EndInput()
	takers.Wait()
	acks.Wait()
}
