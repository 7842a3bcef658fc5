package monitor

import (
	"sync/atomic"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
)

// Tallies are the counts of a pipeline's cases and failure tags, by their counters. Most are zero, and those are left out.
type Tallies map[*atomic.Int64]int64

func takeTallies(d *pipeline.Definition) Tallies {
	t := Tallies{}
	t.takeSteps(d.Steps)
	return t
}

func (t Tallies) takeSteps(steps []pipeline.Step) {
	for _, step := range steps {
		if step.Stage != nil {
			for _, count := range step.Stage.Stats.FailureTags.All() {
				t.take(&count.Events)
			}
		}
		for _, c := range step.Cases {
			t.take(&c.Stats.Events)
			t.takeSteps(c.Steps)
		}
		if step.Unmatched != nil {
			t.take(&step.Unmatched.Events)
		}
	}
}

func (t Tallies) take(counter *atomic.Int64) {
	if count := counter.Load(); count > 0 {
		t[counter] = count
	}
}

func (t Tallies) since(then Tallies) Tallies {
	risen := Tallies{}
	for counter, count := range t {
		if count > then[counter] {
			risen[counter] = count - then[counter]
		}
	}
	return risen
}
