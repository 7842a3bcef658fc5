package pipeline

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// reloadGrace is how long batches under way may take before they count as
// stuck. Cutting a request short could deliver its events twice.
const reloadGrace = time.Second

var errReloading = errors.New("the pipeline is reloading")

// Change is a new definition that is ready to take over. Commit or Discard must follow.
type Change struct {
	pipeline *Pipeline
	pool     *workerPool
	added    []*Input
	// successors says, by key, which stage takes the stuck events of each old one.
	successors map[string]*Stage
}

// Prepare does all of a reload that can fail, and leaves the pipeline running as
// it was. Inputs that are to go on must be the very ones of the present definition.
// One Change of a pipeline may exist at a time.
func (p *Pipeline) Prepare(d *Definition) (*Change, error) {
	running := p.pool.Load()
	if d.Persisted != running.definition.Persisted {
		return nil, errors.New("changing the queue's type needs a restart")
	}
	// The change counts as an input, so that the pipeline does not finish under it.
	c := &Change{pipeline: p, added: without(d.Inputs, running.definition.Inputs)}
	if len(c.added) > 0 && !p.addLiveInput() {
		return nil, errors.New("its inputs have ended, so it can take no new one until it has drained")
	}
	if err := c.open(d, running); err != nil {
		c.releaseQueue()
		return nil, err
	}
	return c, nil
}

func (c *Change) open(d *Definition, running *workerPool) (err error) {
	c.pool, err = newWorkerPool(c.pipeline, d, running)
	if err != nil {
		return err
	}
	if err := openInputs(c.added); err != nil {
		c.pool.discard()
		return err
	}
	return nil
}

func without[T comparable](list, unwanted []T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return slices.Contains(unwanted, item) })
}

// releaseQueue lets the queue close once the inputs have ended.
func (c *Change) releaseQueue() {
	if len(c.added) > 0 {
		c.pipeline.inputEnded()
	}
}

// Discard undoes Prepare.
func (c *Change) Discard() {
	c.pool.discard()
	discardInputs(c.added)
	c.releaseQueue()
}

// Commit swaps the worker pools between batches, hands stuck batches over, and then swaps the inputs.
func (c *Change) Commit() {
	p := c.pipeline
	defer c.releaseQueue()
	old := p.pool.Load()
	if !c.retire(old) {
		c.pool.discard()
		return
	}
	p.queue.Wake()
	grace := time.AfterFunc(reloadGrace, func() { old.interrupt(errReloading) })
	defer grace.Stop()
	<-c.pool.tookOver

	p.mu.Lock()
	defer p.mu.Unlock()
	p.startInputs(c.added)
	for _, in := range without(old.definition.Inputs, c.pool.definition.Inputs) {
		in.retire(record.ErrRetired)
	}
}

// retire tells the old pool what is to follow it. It reports false if the pipeline has finished.
func (c *Change) retire(old *workerPool) bool {
	p := c.pipeline
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.isFinished {
		return false
	}
	var removed []*Stage
	c.successors, removed = findSuccessors(old.definition, c.pool.definition)
	for _, stage := range removed {
		old.stages[stage].isRemoved.Store(true)
	}
	for _, s := range old.stages {
		s.isKept.Store(s.shared != nil && c.pool.instanceOf(s.Plugin) == s.shared)
	}
	p.pending = c
	old.isRetiring.Store(true)
	for _, g := range old.groups {
		// The senders of a buffer that is not kept deliver what they can until the grace is over.
		if slices.ContainsFunc(c.pool.groups, func(next *senderGroup) bool { return next.buffer == g.buffer }) {
			g.isKept.Store(true)
			g.stop()
		}
	}
	return true
}

// nextPool follows a pool that has stopped. It has a waiting pool take over, or else returns nil.
func (p *Pipeline) nextPool(old *workerPool) *workerPool {
	c := p.takePending()
	for _, g := range old.groups {
		if !g.isKept.Load() {
			p.closeBuffer(g.stage, c != nil)
		}
	}
	if c == nil {
		return nil
	}
	return p.takeOver(c)
}

// takePending returns the reload that waits, or else marks the pipeline as finished and returns nil.
func (p *Pipeline) takePending() *Change {
	p.mu.Lock()
	defer p.mu.Unlock()
	c := p.pending
	p.pending = nil
	p.isFinished = c == nil
	return c
}

func (p *Pipeline) takeOver(c *Change) *workerPool {
	p.mu.Lock()
	defer p.mu.Unlock()
	next := c.pool
	p.resizeQueue(next.definition, next.plan.Workers)
	p.handovers.prepare(c.successors)
	for _, g := range next.groups {
		g.buffer.handovers.prepare(c.successors)
	}
	next.earlierTime = p.WorkerTime()
	next.since = time.Now()
	fingerprints := map[string]string{}
	for _, old := range p.pool.Load().stages {
		fingerprints[old.ID] = old.Fingerprint
		if successor := c.successors[old.Key]; successor == nil || successor.ID != old.ID {
			old.problems.ClearAll()
		}
	}
	for _, stage := range next.definition.Stages() {
		stage.Stats.Unhealthy.Store(false) // its streak of failures starts afresh
		if before, ok := fingerprints[stage.ID]; !ok || before != stage.Fingerprint {
			stage.Stats.NoteDelivery() // what failed before may have been mended
		}
	}
	p.pool.Store(next)
	close(next.tookOver)
	return next
}

// findSuccessors says which stage takes the stuck events of each old one: that of the same key or,
// where exactly one of its kind went and one came, the new one. Where none came, those that went are removed.
func findSuccessors(before, after *Definition) (successors map[string]*Stage, removed []*Stage) {
	successors = map[string]*Stage{}
	for _, kind := range []abi.PluginKind{abi.Filter, abi.Output} {
		var went []*Stage
		came := map[string]*Stage{}
		for _, stage := range after.Stages() {
			if stage.Kind == kind {
				came[stage.Key] = stage
			}
		}
		for _, stage := range before.Stages() {
			if same := came[stage.Key]; same != nil && stage.Kind == kind {
				successors[stage.Key] = same
				delete(came, stage.Key)
			} else if stage.Kind == kind {
				went = append(went, stage)
			}
		}
		switch newcomers := slices.Collect(maps.Values(came)); {
		case len(newcomers) == 0:
			removed = append(removed, went...)
		case len(newcomers) == 1 && len(went) == 1:
			successors[went[0].Key] = newcomers[0]
		}
	}
	return successors, removed
}
