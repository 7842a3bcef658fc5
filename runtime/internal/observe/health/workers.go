package health

import (
	"fmt"
	"slices"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/diagnose"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/monitor"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
)

const (
	// noTimeToSpare is the busy share from which workers count as saturated.
	noTimeToSpare  = 0.95
	saturatedAfter = time.Minute
	blockedAfter   = 5 * time.Minute
)

// workerChecker follows a pipeline's workers.
type workerChecker struct {
	problems problem.Reporter
	// loads go back to blockedAfter, oldest first.
	loads []load
}

// load is the little of a snapshot that is kept.
type load struct {
	at               time.Time
	busy, workerTime time.Duration
	filtered         int64
}

func (c *workerChecker) check(now *monitor.Snapshot, v *monitor.Interval) {
	c.checkLetters(v)
	c.loads = append(c.loads, load{now.At, now.Busy, now.WorkerTime, now.Filtered})
	for len(c.loads) > 1 && now.At.Sub(c.loads[1].at) >= blockedAfter {
		c.loads = c.loads[1:]
	}

	short, _ := c.over(saturatedAfter)
	long, filtered := c.over(blockedAfter)
	switch {
	// Logstash takes busy workers for blocked, but these may be busy getting much done.
	case long >= noTimeToSpare && filtered == 0:
		c.problems.Raise(workersBlocked, describeLoad(long, v))
		c.problems.Clear(workersSaturated)
	case short >= noTimeToSpare:
		c.problems.Raise(workersSaturated, describeLoad(short, v))
		c.problems.Clear(workersBlocked)
	default:
		c.problems.Clear(workersSaturated)
		c.problems.Clear(workersBlocked)
	}
}

// over returns the workers' busy share and the events that they finished, or zeros until length has passed.
func (c *workerChecker) over(length time.Duration) (busy float64, filtered int64) {
	now := c.loads[len(c.loads)-1]
	for _, then := range slices.Backward(c.loads) {
		if now.at.Sub(then.at) >= length {
			return float64(now.busy-then.busy) / float64(max(now.workerTime-then.workerTime, 1)), now.filtered - then.filtered
		}
	}
	return 0, 0
}

func describeLoad(busy float64, v *monitor.Interval) string {
	return fmt.Sprintf("they are %.0f%% busy, and the queue is %.0f%% full", 100*min(busy, 1), 100*v.QueueFill())
}

func (c *workerChecker) checkLetters(v *monitor.Interval) {
	// Writing many letters takes the workers' time too, with room to spare.
	isNearlyFull := v.Letters.Bytes >= v.Letters.MaxBytes/10*9
	if s := diagnose.BlockedByLetters(v); s != nil && (isNearlyFull || v.DeadLettered == 0) {
		c.problems.Raise(deadLettersFull, fmt.Sprintf("it holds %d of %d bytes, and %s %q has more", v.Letters.Bytes, v.Letters.MaxBytes, s.Kind, s.ID))
	} else {
		c.problems.Clear(deadLettersFull)
	}
}

// end is for when the workers have stopped.
func (c *workerChecker) end() {
	for _, kind := range []problem.Kind{deadLettersFull, workersSaturated, workersBlocked} {
		c.problems.Clear(kind)
	}
}
