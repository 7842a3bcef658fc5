package pipeline

import (
	"slices"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// newWorker returns a worker with its own copy of the pipeline's steps, and no instance yet.
func newWorker(pool *workerPool, number int) *worker {
	w := &worker{pool: pool, pass: newPass(pool, number)}
	w.steps, _ = w.build(pool.definition.Steps, nil)
	return w
}

// build makes the steps that lie within the given cases. It also returns the outputs that stand directly among them.
func (w *worker) build(described []Step, within []enclosingCase) (built steps, outputs []*output) {
	for _, step := range described {
		switch {
		case step.Stage == nil:
			built = append(built, w.buildSwitch(step, within))
		case step.Stage.Kind == abi.Filter:
			f := &filter{stageRunner: w.newRunner(step.Stage, within), screen: w.pass.census.newScreen(step.Stage.When)}
			built = append(built, f)
			for _, c := range within {
				c.within.branches[c.branch].noteFilter(f.sharedStage)
			}
		default:
			o := &output{stageRunner: w.newRunner(step.Stage, within)}
			outputs = append(outputs, o)
			w.outputs = append(w.outputs, o)
		}
	}
	return built, outputs
}

func (w *worker) buildSwitch(step Step, within []enclosingCase) *switchStep {
	s := &switchStep{pass: w.pass, unmatched: step.Unmatched}
	for i, c := range step.Cases {
		b := &branch{when: w.evaluator(c.When), screen: w.pass.census.newScreen(c.When), stats: c.Stats}
		s.branches = append(s.branches, b)
		b.steps, b.outputs = w.build(c.Steps, append(slices.Clone(within), enclosingCase{s, i}))
	}
	return s
}

func (w *worker) newRunner(stage *Stage, within []enclosingCase) *stageRunner {
	r := &stageRunner{sharedStage: w.pool.stages[stage], pass: w.pass, when: w.evaluator(stage.When), within: within}
	w.runners = append(w.runners, r)
	return r
}

func (w *worker) evaluator(c Condition) func(*event.Event) bool {
	if c == nil {
		return nil
	}
	return c.NewEvaluator(w.pool.noteMismatch)
}

// openInstances makes the instances that the worker lacks. Those of buffered outputs are for a worker that bypasses the buffers.
func (w *worker) openInstances(bypassesBuffers bool) error {
	for _, r := range w.runners {
		if r.senders != nil && !bypassesBuffers {
			continue
		}
		if err := r.open(); err != nil {
			return err
		}
	}
	return nil
}

// closeInstances closes the instances that are the worker's alone.
func (w *worker) closeInstances() {
	for _, r := range w.runners {
		if r.instance != nil && r.traits.Threadsafe {
			r.instance.Close()
		}
	}
}
