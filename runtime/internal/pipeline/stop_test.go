package pipeline

import (
	"context"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

func neverDelivers() *Stage {
	return newStage("down", abi.Output, func(context.Context, *plugin.Call) error { return nil })
}

func TestAbandonedEventsAreAccountedFor(t *testing.T) {
	for _, replayable := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, numbered(50), neverDelivers())
			r.BatchSize, r.input.replayable = 10, replayable
			r.start()
			time.Sleep(time.Second)
			r.stop()
			r.abandon()
			r.wait()

			letters, messages := r.letters()
			expect(t, "acknowledgements", len(r.input.acks), 0)
			if replayable {
				expect(t, "letters, left in the source", []int{len(letters), int(r.pipeline.Stats.Abandoned.Load())}, []int{0, 20})
				return
			}
			expect(t, "letters", slices.Sorted(slices.Values(messages)), slices.Sorted(slices.Values(numbered(50))))
			expect(t, "where they stood", []string{letters[slices.Index(messages, "9")].Plugin, letters[slices.Index(messages, "10")].Plugin}, []string{"down", ""})
		})
	}
}

func TestAStopKeepsTheDeadLetterQueuesLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, numbered(20000), neverDelivers())
		r.letterOptions.MaxBytes = 10000
		r.start()
		time.Sleep(time.Second)
		r.stop()
		r.abandon()
		err := <-r.finished

		stored, lost := r.pipeline.DeadLetters().Stats(), r.pipeline.Stats.Lost.Load()
		if err == nil || stored.Letters == 0 || stored.Bytes > 10000 || stored.Letters+lost != 20000 {
			t.Errorf("stored %+v, lost %d, and ended with %v", stored, lost, err)
		}
		expect(t, "reported", r.problems.Losses()[0].Lost, lost)
	})
}

// waitingFilter fails its events if ctx ends before three seconds have passed, as a guest does whose request is cut short.
func waitingFilter() *Stage {
	s := newStage("lookup", abi.Filter, func(ctx context.Context, c *plugin.Call) error {
		c.Interrupted = !retry.Sleep(ctx, 3*time.Second, nil)
		for i, e := range c.Events {
			e.Tag("looked up")
			if c.Interrupted {
				c.Judge(i, plugin.Failed, "cut short")
			}
		}
		return nil
	})
	s.OnError = ErrorDrop
	return s
}

func TestACallThatAReloadCutsShortIsUndone(t *testing.T) {
	for _, keepsFilter := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			out := newCollector("out")
			r := newRig(t, numbered(5), waitingFilter(), out.Stage)
			r.BatchSize, r.input.staysOpen = 5, true
			r.start()
			synctest.Wait()
			next := *r.Definition
			if !keepsFilter {
				next.Steps = next.Steps[1:]
			}
			change, err := r.pipeline.Prepare(&next)
			if err != nil {
				t.Fatal(err)
			}
			change.Commit()
			expect(t, "acknowledgement", <-r.input.acks, nil)
			r.stop()
			r.wait()
			expect(t, "delivered", out.messages, numbered(5))
			expect(t, "filtered", strings.Contains(out.events[0], "looked up"), keepsFilter)
			expect(t, "counted once", r.Steps[0].Stage.Stats.In.Load(), 5)
		})
	}
}

func TestACallThatAStopCutsShortIsNotAcknowledged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, numbered(5), waitingFilter(), newCollector("out").Stage)
		r.input.replayable = true
		r.start()
		synctest.Wait()
		r.abandon()
		r.wait()
		expect(t, "answer", <-r.input.acks, record.ErrAbandoned)
	})
}

// unsaving is an input that cannot save its position.
type unsaving struct{ funcSource }

func (unsaving) Close() error { return syscall.ENOSPC }

func TestAFullDiskDoesNotMakeAReloadEndThePipeline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := newCollector("out")
		r := newRig(t, numbered(3), out.Stage)
		next := *r.Definition
		r.input.staysOpen = true
		r.Inputs = []*Input{NewInput("in", "file", unsaving{func(record.Sink) {}}, new(InputStats))}
		r.start()
		change, err := r.pipeline.Prepare(&next)
		if err != nil {
			t.Fatal(err)
		}
		change.Commit()
		expect(t, "acknowledgement", <-r.input.acks, nil)
		expect(t, "finished", r.pipeline.IsFinished(), false)
		r.stop()
		r.wait()
		expect(t, "warned", strings.Contains(r.log.String(), "may be read again"), true)
	})
}
