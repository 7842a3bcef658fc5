package pipeline

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

func TestAPluginThatFailsEverythingIsBackedOff(t *testing.T) {
	parksAll := newStage("parks", abi.Output, func(_ context.Context, c *plugin.Call) error {
		for i := range c.Events {
			c.Judge(i, plugin.Parked, "400 for everything")
		}
		return nil
	})
	for _, stage := range []*Stage{marker(), parksAll} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, strings.Fields(strings.Repeat("bad ", 1000)), stage)
			r.BatchSize, r.input.replayable = 50, true
			r.start()
			time.Sleep(10 * time.Second)
			expect(t, "unhealthy", stage.Stats.Unhealthy.Load(), true)
			r.abandon()
			r.wait()
			// Three batches at once, and then one after 1, 2 and 4 seconds.
			letters, _ := r.letters()
			expect(t, stage.ID+": letters, for the sweeper", []any{len(letters), letters[0].Exhausted}, []any{300, stage == parksAll})
		})
	}
}

func TestFailuresBesideSuccessesSlowNothing(t *testing.T) {
	var texts []string
	for range 40 {
		texts = append(append(texts, numbered(124)...), "bad")
	}
	for _, inSwitch := range []bool{false, true} {
		for _, onError := range []OnError{ErrorTag, ErrorDrop} {
			synctest.Test(t, func(t *testing.T) {
				filter, out := marker(), newCollector("out")
				filter.OnError = onError
				r := newRig(t, texts, filter, out.Stage)
				if inSwitch {
					r.Steps[0] = Step{Cases: []Case{{When: has("bad"), Steps: []Step{{Stage: filter}}}}}
				} else {
					filter.When = has("bad")
				}
				began := time.Now()
				r.run()
				expect(t, "time, failures", []any{time.Since(began), filter.Stats.Failed.Load()}, "[0s 40]")
				expect(t, "losses", len(r.problems.Losses()), map[OnError]int{ErrorDrop: 1}[onError])
			})
		}
	}
}

func TestAFilterCanAskForARetry(t *testing.T) {
	for action, want := range map[retry.Exhaustion]string{retry.Block: "[[a a' late late' b b'] []]", retry.DeadLetter: "[[a a' b b'] [late]]", retry.Drop: "[[a a' b b'] []]"} {
		synctest.Test(t, func(t *testing.T) {
			tries := 0
			filter := eachEvent("lookup", func(c *plugin.Call, i int) error {
				e := c.Events[i]
				c.Emit(c.Arena.NewText(message(e)+"'", c.Arena.Time(time.Now())), i)
				if message(e) == "late" && tries < 6 {
					tries++
					e.Tag("half done")
					c.Judge(i, plugin.Retryable, "busy")
				}
				return nil
			})
			filter.Retry.Policy.Load().OnExhausted = action
			out := newCollector("out")
			r := newRig(t, []string{"a", "late", "b"}, filter, out.Stage)
			r.run()
			_, dead := r.letters()
			expect(t, string(action), [][]string{out.messages, dead}, want)
			expect(t, "edits of a failed try", strings.Contains(fmt.Sprint(out.events), "half done"), false)
			s := filter.Stats
			expect(t, "balance", s.In.Load()+s.Emitted.Load(), s.Out.Load()+s.Dropped.Load()+s.DeadLettered.Load())
		})
	}
}

func TestABatchThatGoesAroundABranchEndsItsStreaks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stage := marker()
		r := newRig(t, strings.Fields(strings.Repeat("bad ", 3)+"good"))
		inner := Step{Cases: []Case{{When: has("bad"), Steps: []Step{{Stage: stage}}}}}
		r.Steps = append([]Step{{Cases: []Case{{When: has("bad"), Steps: []Step{inner}}}}}, r.Steps...)
		r.BatchSize, r.Workers = 1, 1
		r.run()
		expect(t, "failed", stage.Stats.Failed.Load(), int64(3))
		expect(t, "unhealthy", stage.Stats.Unhealthy.Load(), false)
	})
}
