package monitor

import (
	"slices"
	"time"
)

const (
	// steadyCycles is how many cycles a steady interval spans. Two or three workers out of step each divide it.
	steadyCycles = 6
	// longestBurst is how many periods in a row a stage may finish events in, and still count as slow.
	longestBurst = 10
)

// Rhythm is a pipeline's recent snapshots, and the cycles of its slow stages. A stage that takes seconds over a batch
// finishes events in bursts, so a rate is steady only over an interval from the end of one burst to the end of another.
type Rhythm struct {
	// Snapshots are a Period apart, oldest first.
	Snapshots []*Snapshot
	slow      [][]cycle
}

// cycle is a stage's holding of a batch for a Period or more, and the burst that follows. Its members index Snapshots.
type cycle struct {
	// first is where the steady interval starts that ends with this cycle.
	first int
	// begin is where the holding began, and end where the burst was over.
	begin, end int
	// until is where the stage no longer counts as slow, unless another cycle has come.
	until int
	// held is how many periods the holding took.
	held int
	// isFollowed says that the stage held another batch right after the burst.
	isFollowed bool
}

// Rhythm looks at the last two minutes.
func (p Past) Rhythm() Rhythm {
	latest := p[len(p)-1]
	r := Rhythm{Snapshots: p[slices.IndexFunc(p, func(s *Snapshot) bool { return latest.At.Sub(s.At) <= Recent }):]}
	for stage := range latest.Stages {
		if cycles := r.cyclesOf(stage); len(cycles) > 0 {
			r.slow = append(r.slow, cycles)
		}
	}
	return r
}

// cyclesOf goes back to the last reload.
func (r Rhythm) cyclesOf(stage int) (cycles []cycle) {
	generation := r.Snapshots[len(r.Snapshots)-1].Generation
	var current cycle
	burst := 0
	for i := 1; i < len(r.Snapshots); i++ {
		then, now := r.Snapshots[i-1], r.Snapshots[i]
		if then.Generation != generation {
			continue
		}
		before, after := &then.Stages[stage], &now.Stages[stage]
		if after.finished() > before.finished() {
			burst++
			if burst == longestBurst && len(cycles) > 0 {
				last := &cycles[len(cycles)-1]
				last.until = min(last.until, i)
			}
			continue
		}
		isHolding := after.Busy-before.Busy >= now.At.Sub(then.At)*9/10
		if current.held > 0 && burst > 0 && burst < longestBurst {
			current.end = i - 1
			current.isFollowed = isHolding
			cycles = appendCycle(cycles, current)
		}
		if burst > 0 || !isHolding {
			current = cycle{}
		}
		burst = 0
		if isHolding {
			current.held++
			current.begin = i - current.held
		}
	}
	return cycles
}

// appendCycle joins a cycle to those that it follows closely.
func appendCycle(cycles []cycle, c cycle) []cycle {
	c.first = c.begin
	longest, next := c.held, c
	for _, earlier := range slices.Backward(cycles[max(len(cycles)-steadyCycles, 0):]) {
		if next.begin > earlier.until {
			break
		}
		c.first = earlier.end
		longest = max(longest, earlier.held)
		next = earlier
	}
	c.until = c.end + 2*(longest+1) + 1
	return append(cycles, c)
}

func (s *Stage) finished() int64 { return s.Out + s.Dropped + s.DeadLettered }

// Around returns the ends of the steady interval that stands for one of the Snapshots. They are nil if no stage was slow then.
func (r Rhythm) Around(i int) (from, to *Snapshot) {
	var longest cycle
	for _, cycles := range r.slow {
		for _, c := range slices.Backward(cycles) {
			if c.begin >= i {
				continue
			}
			if i <= c.until && c.end-c.first > longest.end-longest.first {
				longest = c
			}
			break
		}
	}
	if longest.end == 0 {
		return nil, nil
	}
	if longest.isFollowed {
		// At the end of a burst, the next batch may or may not have been counted on its way to the stage. A Period later it has.
		return r.Snapshots[longest.first+1], r.Snapshots[longest.end+1]
	}
	return r.Snapshots[longest.first], r.Snapshots[longest.end]
}

// Steady returns the interval from then to now, or a longer one of whole cycles if a stage is slow.
func (r Rhythm) Steady(then, now *Snapshot) *Interval {
	from, to := r.Around(len(r.Snapshots) - 1)
	if to == nil || to.Generation != now.Generation || now.IsFinished || to.At.Sub(from.At)+Period <= now.At.Sub(then.At) {
		return now.Since(then)
	}
	return to.Since(from)
}

// Lately returns what has happened in the last length of time, or over whole cycles if a stage is slow.
func (p Past) Lately(now *Snapshot, length time.Duration) *Interval {
	then, _ := p.Before(now.At, length)
	return p.Rhythm().Steady(then, now)
}
