package pipeline

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

func TestBlockedEventsAreOfferedFurtherAlongTheCurve(t *testing.T) {
	for _, guestLoops := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			var gaps []int64
			var last time.Time
			flaky := newStage("flaky", abi.Output, func(ctx context.Context, c *plugin.Call) error {
				for again := true; again; again = guestLoops && c.Attempts.Wait(ctx) {
					if !last.IsZero() {
						gaps = append(gaps, time.Since(last).Milliseconds())
					}
					if last = time.Now(); len(gaps) == 8 {
						c.Verdicts[0] = plugin.Delivered
						break
					}
				}
				return nil
			})
			policy := retry.Default()
			flaky.Retry.Policy.Store(&policy)
			other := newCollector("other")
			newRig(t, []string{"a"}, other.Stage, flaky).run()
			expect(t, "delays", gaps, []int64{50, 60, 80, 150, 280, 580, 1250, 2740})
			expect(t, "the other output", other.messages, "[a]")
		})
	}
}

func TestWhatAnOutputReportsDecidesEachEvent(t *testing.T) {
	for action, want := range map[retry.Exhaustion]string{retry.DeadLetter: "[rejected stalled silent]", retry.Drop: "[rejected]"} {
		offers := map[string]int{}
		out := newStage("out", abi.Output, func(_ context.Context, c *plugin.Call) error {
			for i, e := range c.Events {
				offers[message(e)]++
				if verdict, ok := map[string]plugin.Verdict{"fine": plugin.Delivered, "rejected": plugin.Rejected, "stalled": plugin.Stalled}[message(e)]; ok {
					c.Judge(i, verdict, "because")
				}
			}
			return nil
		})
		out.Retry.Policy.Load().OnExhausted = action
		r := newRig(t, []string{"fine", "rejected", "stalled", "silent"}, out)
		r.run()
		letters, dead := r.letters()
		expect(t, "offers", offers, "map[fine:1 rejected:1 silent:4 stalled:1]")
		expect(t, "letters", dead, want)
		for i, l := range letters {
			expect(t, "for the sweeper", l.Exhausted, i > 0)
		}
		s := out.Stats
		expect(t, "balance", s.In.Load(), s.Out.Load()+s.Dropped.Load()+s.DeadLettered.Load())
	}
}

func TestAnOutputThatBreaksDoesNotResendWhatItReported(t *testing.T) {
	var sent []string
	out := newStage("out", abi.Output, func(_ context.Context, c *plugin.Call) error {
		for i, e := range c.Events {
			if message(e) == "bad" {
				return errors.New("trap")
			}
			sent, c.Verdicts[i] = append(sent, message(e)), plugin.Delivered
		}
		return nil
	})
	r := newRig(t, []string{"a", "bad", "b"}, out)
	r.run()
	_, dead := r.letters()
	expect(t, "sent, dead", [][]string{sent, dead}, "[[a b] [bad]]")
}
