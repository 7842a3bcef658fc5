package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/queue"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// buffered is a collector with a buffer, which takes nothing while it is down.
type buffered struct {
	*collector
	isDown atomic.Bool
}

func newBuffered(id string, persisted bool) *buffered {
	out := &buffered{collector: newCollector(id)}
	out.Buffer = &BufferSettings{Persisted: persisted, WhenFull: FullBlock, BufferLimits: queue.BufferLimits{
		MaxBytes: 1 << 20, BatchEvents: 100, BatchBytes: 1 << 20, BatchDelay: time.Hour, Senders: 3,
	}}
	out.Retry.Policy.Load().MaxBackoff = time.Second
	deliver := fake(out.Stage).call
	fake(out.Stage).call = func(ctx context.Context, c *plugin.Call) error {
		if out.isDown.Load() {
			return nil
		}
		return deliver(ctx, c)
	}
	return out
}

func (c *collector) sorted() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.SortedFunc(slices.Values(c.messages), func(a, b string) int {
		return strings.Compare(fmt.Sprintf("%9s", a), fmt.Sprintf("%9s", b))
	})
}

func eachBufferType(t *testing.T, test func(t *testing.T, persisted bool)) {
	for name, persisted := range map[string]bool{"memory": false, "persisted": true} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, persisted) }) })
	}
}

// reloadWith keeps the rig's input.
func (r *rig) reloadWith(stages ...*Stage) {
	r.t.Helper()
	d := *r.Definition
	d.Steps = nil
	for _, stage := range stages {
		d.Steps = append(d.Steps, Step{Stage: stage})
	}
	change, err := r.pipeline.Prepare(&d)
	if err != nil {
		r.t.Fatal(err)
	}
	change.Commit()
}

func (r *rig) problemCodes() (codes []string) {
	for _, p := range r.problems.Current() {
		codes = append(codes, p.Code)
	}
	return codes
}

func TestABufferFormsItsOwnBatches(t *testing.T) {
	eachBufferType(t, func(t *testing.T, persisted bool) {
		out := newBuffered("out", persisted)
		r := newRig(t, numbered(1030), out.Stage)
		r.BatchSize = 7
		started := time.Now()
		r.run()
		slices.Sort(out.batches)
		expect(t, "batches", out.batches, append([]int{30}, slices.Repeat([]int{100}, 10)...))
		expect(t, "delivered", out.sorted(), numbered(1030))
		expect(t, "acknowledgement", <-r.input.acks, nil)
		expect(t, "counts", []int64{out.Stats.In.Load(), out.Stats.Out.Load(), r.pipeline.Stats.Out.Load()}, []int{1030, 1030, 1030})
		expect(t, "the end waited for batch_delay", time.Since(started) > time.Minute, false)
	})
}

func TestOnlyAPersistedBufferMakesEventsSafe(t *testing.T) {
	eachBufferType(t, func(t *testing.T, persisted bool) {
		dead, healthy := newBuffered("dead", persisted), newCollector("healthy")
		dead.isDown.Store(true)
		r := newRig(t, numbered(1000), dead.Stage, healthy.Stage)
		r.start()
		time.Sleep(time.Minute)
		expect(t, "the neighbour's events", healthy.sorted(), numbered(1000))
		expect(t, "acknowledged", len(r.input.acks) == 1, persisted)
		dead.isDown.Store(false)
		r.wait()
		expect(t, "delivered", dead.sorted(), numbered(1000))
		expect(t, "acknowledgement", <-r.input.acks, nil)
	})
}

// funcSource is an input that runs a function, and then stays open.
type funcSource func(record.Sink)

func (funcSource) Open() error  { return nil }
func (funcSource) Close() error { return nil }

func (f funcSource) Run(ctx context.Context, sink record.Sink) error {
	f(sink)
	<-ctx.Done()
	return nil
}

func TestWhoWaitsIsNotKeptForTheBatchDelay(t *testing.T) {
	for how, want := range map[string]time.Duration{"nobody waits": time.Hour + time.Second, "urgent chunk": 0, "hurry": 0} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, nil, newBuffered("out", false).Stage)
			r.BatchDelay = time.Second
			done := make(chan struct{})
			r.Inputs[0].Source = funcSource(func(sink record.Sink) {
				c := record.Chunk{Source: new(record.Source), Urgent: how == "urgent chunk", Done: func(error) { close(done) }}
				c.Append(record.Text, []byte("one"), 0)
				expect(t, "push", sink.Push(&c), nil)
				if how == "hurry" {
					defer sink.Hurry()()
				}
				<-done
			})
			started := time.Now()
			r.start()
			<-done
			expect(t, how, time.Since(started), want)
			r.stop()
			r.wait()
		})
	}
}

func TestAPersistedQueueHurriesTheBuffersBehindIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := newBuffered("out", false)
		out.Buffer.BatchEvents = 10_000
		r := newRig(t, numbered(1000), out.Stage)
		r.Persisted, r.QueueMaxEvents, r.queueDir = true, 100, t.TempDir()
		started := time.Now()
		r.run()
		expect(t, "delivered", out.sorted(), numbered(1000))
		expect(t, "it waited for batch_delay", time.Since(started) > time.Minute, false)
	})
}

func TestAFullBuffer(t *testing.T) {
	const events = 2000
	for _, whenFull := range []WhenFull{FullBlock, FullDeadLetter, FullDropOldest} {
		t.Run(string(whenFull), func(t *testing.T) {
			eachBufferType(t, func(t *testing.T, persisted bool) {
				out, healthy := newBuffered("out", persisted), newCollector("healthy")
				out.isDown.Store(true)
				out.Buffer.WhenFull, out.Buffer.MaxBytes, out.Buffer.BatchEvents = whenFull, 20_000, 20
				r := newRig(t, numbered(events), out.Stage, healthy.Stage)
				r.start()
				time.Sleep(time.Minute)
				if held := r.pipeline.BufferStats(out.Stage).Bytes; held > 20_100 || held < 15_000 {
					t.Errorf("the buffer holds %d bytes", held)
				}
				expect(t, "the neighbour has all", len(healthy.sorted()) == events, whenFull != FullBlock)
				expect(t, "problems", r.problemCodes(), map[WhenFull][]string{
					FullDeadLetter: {"buffer_overflow_parked"}, FullDropOldest: {"dropped_from_buffer"},
				}[whenFull])
				out.isDown.Store(false)
				r.wait()

				delivered := out.sorted()
				letters, _ := r.letters()
				dropped := int(out.Stats.Dropped.Load())
				expect(t, "accounted for", len(delivered)+len(letters)+dropped, events)
				expect(t, "letters and drops", []bool{len(letters) > 0, dropped > 0}, []bool{whenFull == FullDeadLetter, whenFull == FullDropOldest})
				expect(t, "the newest arrived", slices.Contains(delivered, fmt.Sprint(events-1)), whenFull != FullDeadLetter)
				expect(t, "acknowledgement", <-r.input.acks, nil)
			})
		})
	}
}

func TestAStopWithEventsInABuffer(t *testing.T) {
	for _, replayable := range []bool{false, true} {
		eachBufferType(t, func(t *testing.T, persisted bool) {
			out := newBuffered("out", persisted)
			out.isDown.Store(true)
			r := newRig(t, numbered(1000), out.Stage)
			r.input.replayable = replayable
			r.start()
			time.Sleep(time.Minute)
			r.abandon()
			r.wait()
			letters, _ := r.letters()
			stats := &r.pipeline.Stats
			got := []int64{int64(len(letters)), stats.Abandoned.Load(), stats.LeftInBuffers.Load()}
			want, ack := []int{1000, 0, 0}, error(nil)
			if persisted {
				want = []int{0, 0, 1000}
			} else if replayable {
				want, ack = []int{0, 1000, 0}, record.ErrAbandoned
			}
			expect(t, "dead letters, left in the source and left in buffers", got, want)
			expect(t, "acknowledgement", <-r.input.acks, ack)
		})
	}
}

func TestThreadsafeTableWithABuffer(t *testing.T) {
	for _, cell := range []struct {
		threadsafe, promisesOrder bool
		set, workers, senders     int
	}{
		{true, false, 0, 4, 3},
		{true, false, 1, 1, 3}, // ordered = false
		{true, true, 1, 1, 1},  // ordered = true or "auto"
		{true, false, 3, 3, 3},
		{false, false, 0, 1, 1},
		{false, true, 0, 1, 1},
		{false, true, 1, 1, 1},
		{false, false, 3, 3, 1},
	} {
		t.Run(fmt.Sprint(cell), func(t *testing.T) {
			eachBufferType(t, func(t *testing.T, persisted bool) {
				var calls atomic.Int64
				uneven := func() { time.Sleep(time.Duration(calls.Add(7)%20) * time.Millisecond) }
				jitter := eachEvent("jitter", func(*plugin.Call, int) error { uneven(); return nil })
				out := newBuffered("out", persisted)
				deliver := fake(out.Stage).call
				fake(out.Stage).call = func(ctx context.Context, c *plugin.Call) error {
					time.Sleep(time.Duration(calls.Add(7)%20) * 100 * time.Millisecond)
					return deliver(ctx, c)
				}
				fake(out.Stage).traits.Threadsafe = cell.threadsafe
				out.Buffer.BatchEvents = 10
				r := newRig(t, numbered(300), jitter, out.Stage)
				r.Workers, r.BatchSize, r.PromisesOrder = cell.set, 7, cell.promisesOrder
				r.run()

				expect(t, "workers", r.pipeline.WorkerPlan().Workers, cell.workers)
				expect(t, "senders", r.pipeline.BufferStats(out.Stage).Senders, cell.senders)
				expect(t, "instances", fake(out.Stage).instances.Load(), cell.senders)
				expect(t, "delivered", out.sorted(), numbered(300))
				expect(t, "in order", slices.Equal(out.messages, numbered(300)), cell.senders == 1)
			})
		})
	}
}

func TestABufferedOutputIsFlushedBySenders(t *testing.T) {
	eachBufferType(t, func(t *testing.T, persisted bool) {
		out := newBuffered("out", persisted)
		var purposes []plugin.Purpose
		deliver := fake(out.Stage).call
		fake(out.Stage).call = func(ctx context.Context, c *plugin.Call) error {
			purposes = append(purposes, c.Purpose)
			return deliver(ctx, c)
		}
		fake(out.Stage).traits = plugin.Traits{Flushes: true}
		r := newRig(t, numbered(1), out.Stage)
		r.input.staysOpen = true
		r.start()
		time.Sleep(2500 * time.Millisecond)
		r.stop()
		r.wait()
		expect(t, "calls", purposes, []plugin.Purpose{plugin.Flush, plugin.Flush, plugin.Process, plugin.FinalFlush})
	})
}

func TestAReloadKeepsABufferAndChecksItsEventsAgain(t *testing.T) {
	eachBufferType(t, func(t *testing.T, persisted bool) {
		broken, mended := newBuffered("out", persisted), newBuffered("out", persisted)
		broken.isDown.Store(true)
		mended.When = has("7")
		r := newRig(t, numbered(1000), broken.Stage)
		r.start()
		time.Sleep(time.Minute)
		r.reloadWith(mended.Stage)
		r.wait()
		_, refused := r.letters()
		expect(t, "delivered", mended.sorted(), slices.DeleteFunc(numbered(1000), func(s string) bool { return !strings.Contains(s, "7") }))
		expect(t, "dead letters", len(refused), 729)
		expect(t, "acknowledgement", <-r.input.acks, nil)
	})
}

func TestTheEventsOfARemovedMemoryBufferKeepTheirOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		broken, plain := newBuffered("out", false), newCollector("out")
		broken.isDown.Store(true)
		broken.Buffer.MaxBytes = 20_000
		r := newRig(t, numbered(1000), broken.Stage)
		r.PromisesOrder = true
		r.start()
		time.Sleep(time.Minute)
		r.reloadWith(plain.Stage)
		r.wait()
		expect(t, "delivered", plain.messages, numbered(1000))
		expect(t, "acknowledgement", <-r.input.acks, nil)
	})
}

func TestAHealthyOutputEmptiesItsBufferBeforeItGoes(t *testing.T) {
	eachBufferType(t, func(t *testing.T, persisted bool) {
		old := newBuffered("old", persisted)
		r := newRig(t, numbered(30), old.Stage)
		r.BatchDelay, r.input.staysOpen = 0, true
		r.start()
		time.Sleep(time.Minute)
		r.reloadWith(newCollector("new").Stage)
		expect(t, "delivered", old.sorted(), numbered(30))
		expect(t, "orphans", r.pipeline.OrphanedBuffers(), []string{})
		r.stop()
		r.wait()
	})
}

func TestAnOrphanedBufferIsKeptAndReplayed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		old, renamed, picky := newBuffered("old", true), newBuffered("new", true), newCollector("picky")
		old.isDown.Store(true)
		renamed.isDown.Store(true)
		picky.When = has("x")
		r := newRig(t, numbered(1000), old.Stage)
		r.input.staysOpen = true
		r.start()
		time.Sleep(time.Minute)
		r.reloadWith(renamed.Stage, picky.Stage)
		expect(t, "orphans", r.pipeline.OrphanedBuffers(), []string{"old"})

		_, err := r.pipeline.ReplayBuffer(t.Context(), "new", "picky")
		expect(t, "a buffer in use", err, `there is no buffer "new" that holds events and has no output; those that do: ["old"]`)
		result, err := r.pipeline.ReplayBuffer(t.Context(), "old", "picky")
		expect(t, "unmet condition", fmt.Sprint(result.Refusals(), err), `the event does not meet the condition of the output "picky" (1000 events)<nil>`)
		_, err = r.pipeline.ReplayBuffer(t.Context(), "old", "new")
		expect(t, "a dead output", err, `output "new" takes nothing`)

		renamed.isDown.Store(false)
		result, err = r.pipeline.ReplayBuffer(t.Context(), "old", "new")
		expect(t, "replay", fmt.Sprint(result.Done, err), "1000 <nil>")
		expect(t, "delivered", renamed.sorted(), numbered(1000))
		expect(t, "orphans", r.pipeline.OrphanedBuffers(), []string{})
		letters, _ := r.letters()
		expect(t, "dead letters", len(letters), 0)
		r.stop()
		r.wait()
	})
}

func TestTheSweeperMakesRoomWhileABufferDrains(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := newBuffered("out", false)
		out.isDown.Store(true)
		out.Retry.Policy.Load().OnExhausted = retry.DeadLetter
		r := newRig(t, numbered(1000), out.Stage)
		r.letterOptions.MaxBytes, r.SweepPeriod = 20_000, 10*time.Second
		r.start()
		time.Sleep(time.Minute)
		out.isDown.Store(false)
		time.Sleep(time.Hour)
		r.wait()
		letters, _ := r.letters()
		expect(t, "delivered or parked", len(out.sorted())+len(letters), 1000)
	})
}

// The second run has other batch settings, and more events, so only the saved bounds can give the same batch.
func TestABatchKeepsItsIDThroughARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir() + "/letters"
		runUntilStuck := func(events, batchEvents int) (id string, size int) {
			out := newBuffered("out", true)
			out.Buffer.Senders, out.Buffer.BatchEvents, out.Buffer.BatchDelay = 1, batchEvents, time.Second
			fake(out.Stage).call = func(_ context.Context, c *plugin.Call) (err error) {
				size = c.Given
				id, err = c.Batch.Of(c.Events)
				return err
			}
			r := newRig(t, numbered(events), out.Stage)
			r.dir, r.BatchSize, r.BatchDelay, r.input.staysOpen = dir, 7, 0, true
			r.start()
			time.Sleep(time.Minute)
			r.stop()
			r.abandon()
			r.wait()
			r.closeLetters()
			return id, size
		}
		first, size := runUntilStuck(30, 100)
		expect(t, "the first batch", size, 30)
		for _, batchEvents := range []int{100, 10} {
			again, size := runUntilStuck(500, batchEvents)
			expect(t, "the batch after a restart", fmt.Sprint(again, size), fmt.Sprint(first, 30))
		}
		dir = t.TempDir() + "/letters"
		if other, _ := runUntilStuck(30, 100); other == first || other == "" {
			t.Errorf("equal events of another time have the id %q", other)
		}
	})
}
