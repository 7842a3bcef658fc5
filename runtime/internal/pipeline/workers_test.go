package pipeline

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

func TestFiveLinesLeaveAsThreeAndTwo(t *testing.T) {
	out := newCollector("out")
	r := newRig(t, numbered(5), out.Stage)
	r.BatchSize = 3
	r.run()
	expect(t, "batches", out.batches, []int{3, 2})
	expect(t, "acknowledgement", <-r.input.acks, nil)
}

func TestThreadsafeTable(t *testing.T) {
	for _, kind := range []abi.PluginKind{abi.Filter, abi.Output} {
		for _, cell := range []struct {
			threadsafe              bool
			set, workers, instances int
			notice                  string
		}{
			{true, 0, 4, 4, ""},
			{true, 1, 1, 1, ""},
			{true, 3, 3, 3, ""},
			{false, 0, 1, 1, "Defaulting pipeline worker threads to 1"},
			{false, 1, 1, 1, ""},
			{false, 3, 3, 1, "Manual override"},
		} {
			t.Run(fmt.Sprint(kind, cell), func(t *testing.T) {
				subject := newCollector("subject")
				if subject.Kind = kind; kind == abi.Filter {
					fake(subject.Stage).call = func(context.Context, *plugin.Call) error { return nil }
				}
				fake(subject.Stage).traits.Threadsafe = cell.threadsafe
				r := newRig(t, numbered(10), subject.Stage, newCollector("out").Stage)
				r.Workers = cell.set
				r.run()

				expect(t, "workers", r.pipeline.WorkerPlan().Workers, cell.workers)
				expect(t, "instances", fake(subject.Stage).instances.Load(), cell.instances)
				expect(t, "queue capacity", r.pipeline.QueueStats().MaxEvents, 125*cell.workers)
				log := r.log.String()
				if cell.notice == "" {
					expect(t, "log", log, "")
				} else if strings.Count(log, "\n") != 1 || !strings.Contains(log, cell.notice) || !strings.Contains(log, "subject") {
					t.Errorf("want one line with %q and the plugin's id, got %s", cell.notice, log)
				}
			})
		}
	}
}

func TestOrderedNeedsOneEffectiveWorker(t *testing.T) {
	for _, c := range []struct {
		workers, cpus int
		threadsafe    bool
		refused       bool
	}{
		{1, 4, true, false}, {2, 4, true, true}, {0, 4, true, true}, {0, 1, true, false}, {0, 4, false, false}, {2, 4, false, true},
	} {
		out := newCollector("out")
		fake(out.Stage).traits.Threadsafe = c.threadsafe
		d := Definition{Workers: c.workers, Steps: []Step{{Stage: out.Stage}}}
		if _, err := d.PlanWorkers(c.cpus); err != nil {
			t.Errorf("%+v: refused without ordered = true: %v", c, err)
		}
		d.MustKeepOrder = true
		_, err := d.PlanWorkers(c.cpus)
		if refused := err != nil && strings.Contains(err.Error(), "requires the use of a single pipeline worker"); refused != c.refused {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestBatchesTakeTurnsInQueueOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		jitter := newStage("jitter", abi.Filter, func(_ context.Context, c *plugin.Call) error {
			seed := uint64(len(message(c.Events[0]))) + uint64(message(c.Events[0])[0])
			time.Sleep(time.Duration(rand.New(rand.NewPCG(seed, 1)).IntN(20)) * time.Millisecond)
			return nil
		})
		var seen []string
		stateful := eachEvent("stateful", func(c *plugin.Call, i int) error {
			seen = append(seen, message(c.Events[i]))
			return nil
		})
		fake(stateful).traits.Threadsafe = false
		out := newCollector("out")
		fake(out.Stage).traits.Threadsafe = false
		r := newRig(t, numbered(500), jitter, stateful, newStage("again", abi.Filter, fake(jitter).call), out.Stage)
		r.Workers, r.BatchSize = 4, 7
		r.run()
		expect(t, "order at the filter", seen, numbered(500))
		expect(t, "order at the output", out.messages, numbered(500))
	})
}

func TestStalledOutputBlocksTheInput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		out := newCollector("out")
		deliver := fake(out.Stage).call
		fake(out.Stage).call = func(ctx context.Context, c *plugin.Call) error {
			<-release
			return deliver(ctx, c)
		}
		r := newRig(t, numbered(1000), out.Stage)
		r.Workers, r.BatchSize = 3, 10
		r.start()
		time.Sleep(time.Second)

		stats := r.Inputs[0].Stats
		expect(t, "events admitted", stats.Out.Load(), 3*10+3*10)
		expect(t, "time blocked so far", stats.Pushing.Total(), time.Second)
		expect(t, "acknowledgements", len(r.input.acks), 0)
		close(release)
		r.wait()
		expect(t, "delivered", len(out.messages), 1000)
		expect(t, "acknowledgement", <-r.input.acks, nil)
	})
}

func TestFlushComesEachSecondAndOnceAtTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ticker := newStage("ticker", abi.Filter, func(_ context.Context, c *plugin.Call) error {
			if c.Purpose != plugin.Process {
				text := map[plugin.Purpose]string{plugin.Flush: "tick", plugin.FinalFlush: "final"}[c.Purpose]
				c.Emit(c.Arena.NewText(text, c.Arena.Time(time.Now())), plugin.NoParent)
			}
			return nil
		})
		fake(ticker).traits = plugin.Traits{Flushes: true}
		out := newCollector("out")
		r := newRig(t, nil, ticker, out.Stage)
		r.Workers, r.input.staysOpen = 3, true
		r.start()
		time.Sleep(2500 * time.Millisecond)
		r.stop()
		r.wait()
		expect(t, "emitted", out.messages, []string{"tick", "tick", "final"})
	})
}
