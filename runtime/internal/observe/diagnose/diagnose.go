// Package diagnose names a pipeline's bottleneck from where its workers' time went.
package diagnose

import (
	"cmp"
	"slices"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/monitor"
)

// Verdict is a kind of bottleneck.
type Verdict string

// The verdicts.
const (
	InputLimited  Verdict = "input_limited"
	FilterCPU     Verdict = "filter_cpu"
	FilterBlocked Verdict = "filter_blocked"
	OutputSlow    Verdict = "output_slow"
	OutputDown    Verdict = "output_down"
	SingleWorker  Verdict = "single_worker"
)

// Diagnosis is a verdict on one plugin.
type Diagnosis struct {
	Verdict  Verdict `json:"verdict"`
	Plugin   string  `json:"plugin"`
	Evidence string  `json:"evidence"`
	Advice   string  `json:"advice"`
}

// saturated is the share of their time from which workers, or a shared instance, count as having none to spare.
const saturated = 0.75

// always is the concurrency of something that went on through a whole interval.
const always = 0.95

// ManyRejections in a row count as an outage. A quiet pipeline may well see a few bad events and no good one.
const ManyRejections = 10

// examination is one pipeline's interval, on a machine with so many CPUs.
type examination struct {
	*monitor.Interval
	cpus int
}

// Of returns the diagnosis of an interval. knownDown has the ids of outputs that are down, though they may have had no work in it.
func Of(v *monitor.Interval, cpus int, knownDown ...string) Diagnosis {
	x := examination{v, cpus}
	if blocking := BlockedByLetters(v); blocking != nil {
		return x.lettersBlock(blocking)
	}
	if down := x.outputsDown(knownDown); len(down) > 0 {
		return x.outputDown(down[0], down[1:])
	}
	awaited := x.most(func(s *monitor.Stage) time.Duration { return when(x.holdsSendersUp(s), held(s)) })
	stuck := x.most(func(s *monitor.Stage) time.Duration { return when(x.isStuck(s), s.Busy) })
	behind := x.most(func(s *monitor.Stage) time.Duration { return when(x.areSendersSaturated(s), s.Busy) })
	switch {
	case behind != nil && stuck == nil:
		return x.sendersSlow(behind)
	case x.isSaturated():
	case stuck != nil:
		return x.stuck(stuck)
	case x.Queue.Dir != "" && x.Concurrency(x.Pushing) >= 0.5 && x.QueueFill() >= 0.5:
		return x.smallQueue(x.largestCost())
	case awaited != nil:
		return x.sendersWait(awaited)
	default:
		return x.inputLimited()
	}
	hottest := x.most((*monitor.Stage).WorkerTime)
	shared := x.most(func(s *monitor.Stage) time.Duration { return when(!s.Threadsafe, 1+s.WorkerTime()) })
	switch {
	case hottest == nil:
		return x.decoding()
	case x.IsHeldToOne:
		return x.heldToOne(shared, hottest)
	case shared != nil && x.Workers > 1 && x.Concurrency(shared.WorkerTime()) >= saturated:
		return x.takingTurns(shared)
	case x.MustKeepOrder:
		return x.ordered(hottest)
	}
	return x.largestCost()
}

// outputsDown keeps to the order written, so that the one named first stays the same.
func (x examination) outputsDown(known []string) (down []*monitor.Stage) {
	for i := range x.Stages {
		if s := &x.Stages[i]; isDown(s) || slices.Contains(known, s.ID) {
			down = append(down, s)
		}
	}
	return down
}

// isDown reports whether an output kept failing through an interval, and delivered nothing.
func isDown(s *monitor.Stage) bool {
	return s.Kind == abi.Output && s.Out == 0 && s.Busy > 0 && (s.LastFailure != "" || s.BackingOff > 0 || s.Rejections >= ManyRejections)
}

// HoldsUpOutputs reports whether a failing output keeps the workers from later outputs, which may be down too without its showing.
func HoldsUpOutputs(v *monitor.Interval, s *monitor.Stage) bool {
	if s.LastFailure == "" || s.Buffer != nil || s.MayDrop || s.MayPark {
		return false
	}
	for _, other := range slices.Backward(v.Stages) {
		if other.Kind == abi.Output {
			return other.ID != s.ID
		}
	}
	return false
}

// BlockedByLetters returns the stage whose dead letters hold workers up, if any.
func BlockedByLetters(v *monitor.Interval) *monitor.Stage {
	return examination{Interval: v}.most(func(s *monitor.Stage) time.Duration {
		return when(v.Share(s.DeadLetterWait) > 0.5 || v.Concurrency(s.DeadLetterWait) >= always && s.DeadLettered == 0, s.DeadLetterWait)
	})
}

// isStuck finds a plugin that holds a batch all the time, while other workers may well be idle.
func (x examination) isStuck(s *monitor.Stage) bool {
	return x.Concurrency(s.Busy) >= always && s.Out+s.Dropped+s.Failed == 0
}

// holdsSendersUp finds a plugin that the inputs' senders wait for much of the time. One that sends
// nothing more until it has its answer leaves workers idle, however slow the plugin is.
func (x examination) holdsSendersUp(s *monitor.Stage) bool {
	isSafeBefore := x.Queue.Dir != "" || s.Buffer != nil && s.Buffer.Dir != ""
	return !isSafeBefore && x.Concurrency(x.Awaiting) >= 0.5 && x.Concurrency(held(s)) >= 0.5
}

// held returns an output's time on batches, or a filter's on sleep and I/O.
func held(s *monitor.Stage) time.Duration {
	if s.Kind == abi.Output {
		return s.Busy
	}
	return s.Waiting
}

// areSendersSaturated finds an output whose senders have no time to spare, while the workers have or the buffer fills.
// The inputs may be the ones who wait, for their acknowledgements, so the buffer need not be full.
func (x examination) areSendersSaturated(s *monitor.Stage) bool {
	return s.Buffer != nil && x.Concurrency(s.Busy) >= saturated*float64(s.Buffer.Senders) &&
		(s.BufferFill() >= 0.5 || !x.isSaturated())
}

// isSaturated also holds if inputs wait for workers that the system does not always let run.
func (x examination) isSaturated() bool {
	busy := x.Share(x.Busy)
	return busy >= saturated || busy >= 0.5 && x.Concurrency(x.Pushing) >= 0.5 && x.Queue.Dir == ""
}

// largestCost compares kinds of work first, since many light filters can outweigh one heavier output.
func (x examination) largestCost() Diagnosis {
	stalled := func(s *monitor.Stage) time.Duration { return s.Waiting + s.BackingOff }
	worst, verdict := x.Busy-x.sum(func(s *monitor.Stage) time.Duration { return s.WorkerTime() + s.Queueing + s.DeadLetterWait }), x.decoding()
	for _, kind := range []struct {
		cost    func(*monitor.Stage) time.Duration
		explain func(*monitor.Stage) Diagnosis
	}{
		{func(s *monitor.Stage) time.Duration { return when(s.Kind == abi.Filter, s.Busy-stalled(s)) }, x.filterCPU},
		{func(s *monitor.Stage) time.Duration { return when(s.Kind == abi.Filter, stalled(s)) }, x.filterBlocked},
		{func(s *monitor.Stage) time.Duration { return when(s.Kind == abi.Output, s.WorkerTime()) }, x.outputSlow},
	} {
		if cost := x.sum(kind.cost); cost > max(worst, 0) {
			worst, verdict = cost, kind.explain(x.most(kind.cost))
		}
	}
	return verdict
}

func when(counts bool, d time.Duration) time.Duration {
	if !counts {
		return 0
	}
	return d
}

func (x examination) sum(cost func(*monitor.Stage) time.Duration) (total time.Duration) {
	for i := range x.Stages {
		total += cost(&x.Stages[i])
	}
	return total
}

// most returns the stage of the highest cost, or nil if none has any.
func (x examination) most(cost func(*monitor.Stage) time.Duration) (found *monitor.Stage) {
	var highest time.Duration
	for i := range x.Stages {
		if c := cost(&x.Stages[i]); c > highest {
			found, highest = &x.Stages[i], c
		}
	}
	return found
}

func (x examination) busiestInput() monitor.Input {
	return slices.MaxFunc(x.Inputs, func(a, b monitor.Input) int { return cmp.Compare(a.Out, b.Out) })
}
