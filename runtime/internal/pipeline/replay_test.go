package pipeline

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/dlq"
)

// flakyCollector delivers nothing until up is set.
func flakyCollector(id string, up *atomic.Bool) *collector {
	out := newCollector(id)
	deliver := fake(out.Stage).call
	fake(out.Stage).call = func(ctx context.Context, c *plugin.Call) error {
		if !up.Load() {
			return nil
		}
		return deliver(ctx, c)
	}
	return out
}

func everything(*dlq.Letter) bool { return true }

func TestTheSweeperEmptiesAFullQueue(t *testing.T) {
	for _, threadsafe := range []bool{true, false} {
		var up atomic.Bool
		flaky, other := flakyCollector("flaky", &up), newCollector("other")
		flaky.Retry.Policy.Load().OnExhausted, fake(flaky.Stage).traits.Threadsafe = retry.DeadLetter, threadsafe
		r := newRig(t, numbered(300), flaky.Stage, other.Stage)
		r.Workers, r.BatchSize, r.SweepPeriod = 2, 10, 5*time.Millisecond
		r.letterOptions.MaxBytes, r.input.staysOpen = 4000, true
		r.start()
		eventually(t, "a full queue and a failed sweep", func() bool {
			return r.pipeline.DeadLetters().Stats().Bytes > 3000 && strings.Contains(r.log.String(), "Swept")
		})
		if admitted := r.Inputs[0].Stats.Out.Load(); admitted == 300 {
			t.Error("a full dead-letter queue did not block the input")
		}
		up.Store(true)
		eventually(t, "delivery", func() bool { return flaky.Stats.Out.Load() == 300 && r.pipeline.DeadLetters().Stats().Letters == 0 })
		r.stop()
		r.wait()
		want := slices.Sorted(slices.Values(numbered(300)))
		expect(t, "the output that failed", slices.Sorted(slices.Values(flaky.messages)), want)
		expect(t, "the other output", slices.Sorted(slices.Values(other.messages)), want)
	}
}

func TestReplayResumesAtThePluginThatFailed(t *testing.T) {
	var mended atomic.Bool
	before := eachEvent("before", func(*plugin.Call, int) error { return nil })
	broken := eachEvent("broken", func(c *plugin.Call, i int) error {
		if strings.Contains(message(c.Events[i]), "bad") && !mended.Load() {
			return errors.New("trap")
		}
		return nil
	})
	routed, all := newCollector("routed"), newCollector("all")
	r := newRig(t, []string{"bad x", "good x", "bad y"}, before)
	r.Steps = append(r.Steps, Step{Cases: []Case{{When: has("x"), Steps: []Step{{Stage: routed.Stage}}}}},
		Step{Cases: []Case{{Steps: []Step{{Cases: []Case{{Steps: []Step{{Stage: broken}}}}}}}}}, Step{Stage: all.Stage})
	r.BatchSize, r.input.staysOpen = 3, true
	r.start()
	expect(t, "acknowledgement", <-r.input.acks, nil)

	result, err := r.pipeline.Replay(t.Context(), everything)
	expect(t, "before the mend", []any{result.Done, result.Failed, err}, "[0 2 <nil>]")
	mended.Store(true)
	result, err = r.pipeline.Replay(t.Context(), everything)
	expect(t, "after it", []any{result.Done, result.Failed, err}, "[2 0 <nil>]")
	r.stop()
	r.wait()

	letters, _ := r.letters()
	expect(t, "letters left, events through the first filter", []int{len(letters), int(before.Stats.In.Load())}, "[0 3]")
	expect(t, "routed", routed.messages, "[good x bad x]")
	expect(t, "all", all.messages, "[good x bad x bad y]")
}

func TestReplayIsRefusedWhereThePluginIsGone(t *testing.T) {
	out := newCollector("out")
	r := newRig(t, nil, out.Stage)
	r.input.staysOpen = true
	r.start()
	stored := []byte(`{"message":"m"}`)
	if err := r.pipeline.DeadLetters().WriteNow([]dlq.Letter{
		{Event: stored, Plugin: "gone", Name: "out", Kind: "output"},
		{Event: stored, Plugin: "out", Name: "other", Kind: "output"},
		{Event: stored, Plugin: "out", Name: "out", Kind: "output"},
	}); err != nil {
		t.Fatal(err)
	}
	result, err := r.pipeline.Replay(t.Context(), everything)
	r.stop()
	r.wait()
	letters, _ := r.letters()
	expect(t, "done, refused, kept", []any{result.Done, len(result.Refused), len(letters), err}, "[1 2 2 <nil>]")
}

func TestAStuckPageDoesNotStarveTheSweeper(t *testing.T) {
	var up atomic.Bool
	out := newStage("out", "output", func(_ context.Context, c *plugin.Call) error {
		for i, e := range c.Events {
			if up.Load() && message(e) > "1" {
				c.Verdicts[i] = plugin.Delivered
			}
		}
		return nil
	})
	out.Retry.Policy.Load().OnExhausted = retry.DeadLetter
	r := newRig(t, numbered(10), out)
	r.BatchSize, r.SweepPeriod, r.input.staysOpen = 2, time.Millisecond, true
	r.start()
	if err := <-r.input.acks; err != nil {
		t.Fatal(err)
	}
	up.Store(true)
	eventually(t, "delivery", func() bool { return r.pipeline.DeadLetters().Stats().Letters == 2 })
	r.stop()
	r.wait()
	_, dead := r.letters()
	expect(t, "kept", dead, "[0 1]")
}

// parkedRig has 100 letters, in pages of 20, for an output that delivers all of a call or nothing.
func parkedRig(t *testing.T, accepts func(*plugin.Call) bool) *rig {
	out := newCollector("out")
	deliver := fake(out.Stage).call
	fake(out.Stage).call = func(ctx context.Context, c *plugin.Call) error {
		if !accepts(c) {
			return nil
		}
		return deliver(ctx, c)
	}
	out.Retry.Policy.Load().Count = 0
	r := newRig(t, nil, out.Stage)
	r.BatchSize, r.input.staysOpen = 20, true
	r.start()
	t.Cleanup(func() {
		r.stop()
		r.wait()
	})
	var letters []dlq.Letter
	for _, n := range numbered(100) {
		letters = append(letters, dlq.Letter{Event: []byte(`{"message":"` + n + `"}`), Plugin: "out", Name: "out", Kind: "output", Exhausted: true})
	}
	if err := r.pipeline.DeadLetters().WriteNow(letters); err != nil {
		t.Fatal(err)
	}
	return r
}

func spoiledBy(bad ...string) func(*plugin.Call) bool {
	return func(c *plugin.Call) bool {
		return !slices.ContainsFunc(c.Events, func(e *event.Event) bool { return slices.Contains(bad, message(e)) })
	}
}

func TestReplayShrinksAPageThatIsTooLarge(t *testing.T) {
	var sizes []int
	r := parkedRig(t, func(c *plugin.Call) bool {
		sizes = append(sizes, c.Given)
		return c.Given <= 5
	})
	result, err := r.pipeline.Replay(t.Context(), everything)
	expect(t, "done, failed", []any{result.Done, result.Failed, err}, "[100 0 <nil>]")
	expect(t, "the first offers", sizes[:8], "[20 10 5 5 5 5 10 5]")
}

func TestOneSweepGetsPastBadLetters(t *testing.T) {
	r := parkedRig(t, spoiledBy("0", "19", "20", "57"))
	r.sweepOnce(nil)
	_, dead := r.letters()
	expect(t, "kept", dead, "[0 19 20 57]")
}

func TestSweepsGetPastARunOfBadLetters(t *testing.T) {
	r := parkedRig(t, spoiledBy(numbered(15)...))
	var skip map[string]int
	eventually(t, "delivery", func() bool {
		skip = r.sweepOnce(skip)
		return r.pipeline.DeadLetters().Stats().Letters == 15
	})
}

func TestASweepSoonLeavesAnOutputThatIsDown(t *testing.T) {
	var sizes []int
	r := parkedRig(t, func(c *plugin.Call) bool {
		sizes = append(sizes, c.Given)
		return false
	})
	r.sweepOnce(nil)
	expect(t, "offers", sizes, "[20 10 5 3 2 1 1 1 1]")
	expect(t, "letters", r.pipeline.DeadLetters().Stats().Letters, 100)
}

func (r *rig) sweepOnce(skip map[string]int) map[string]int {
	pool := r.pipeline.pool.Load()
	return pool.sweepOnce(r.t.Context(), pool.replayInTurn, skip)
}
