package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/queue"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// reloadGrace is how long batches under way may take before they count as
// stuck. Cutting a request short could deliver its events twice.
const reloadGrace = time.Second

var errReloading = errors.New("the pipeline is reloading")

// Change is a new definition that is ready to take over. Commit or Discard must follow.
type Change struct {
	pipeline *Pipeline
	crew     *crew
	added    []*Input
	// holdsOpen says that the change counts as a live input, to keep the queue open for those it adds.
	holdsOpen bool
}

// Prepare does all of a reload that can fail, and leaves the pipeline running as
// it was. Inputs that are to go on must be the very ones of the present definition.
func (p *Pipeline) Prepare(d *Definition) (_ *Change, err error) {
	old := p.Definition()
	if d.Persisted != old.Persisted {
		return nil, errors.New("changing the queue's type needs a restart")
	}
	c := &Change{pipeline: p, added: without(d.Inputs, old.Inputs)}
	if len(c.added) > 0 {
		if c.holdsOpen = p.holdOpen(); !c.holdsOpen {
			return nil, errors.New("its inputs have ended, so it can take no new one until it has drained")
		}
	}
	if c.crew, err = newCrew(p, d); err == nil {
		if err = openInputs(c.added); err != nil {
			c.crew.close()
		}
	}
	if err != nil {
		c.letGo()
		return nil, err
	}
	return c, nil
}

func without[T comparable](list, unwanted []T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return slices.Contains(unwanted, item) })
}

func (p *Pipeline) holdOpen() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.liveInputs == 0 {
		return false
	}
	p.liveInputs++
	return true
}

func (c *Change) letGo() {
	if c.holdsOpen {
		c.pipeline.inputEnded()
	}
}

// Discard undoes Prepare.
func (c *Change) Discard() {
	c.crew.close()
	discardInputs(c.added)
	c.letGo()
}

// Commit swaps the crews between batches, hands stuck ones over, and then swaps the inputs.
func (c *Change) Commit() {
	p := c.pipeline
	defer c.letGo()
	p.mu.Lock()
	old, finished := p.crew.Load(), p.finished
	if !finished {
		c.crew.heirs = heirs(old.definition, c.crew.definition)
		p.next = c.crew
	}
	p.mu.Unlock()
	if finished {
		c.crew.close()
		return
	}

	old.retiring.Store(true)
	p.queue.Wake()
	defer time.AfterFunc(reloadGrace, func() { old.interrupt(errReloading) }).Stop()
	<-c.crew.inCharge

	p.mu.Lock()
	defer p.mu.Unlock()
	p.startInputs(c.added)
	for _, in := range without(old.definition.Inputs, c.crew.definition.Inputs) {
		in.retire(record.ErrRetired)
	}
}

// nextCrew puts a waiting crew in charge, or else marks the pipeline as finished.
func (p *Pipeline) nextCrew() *crew {
	p.mu.Lock()
	defer p.mu.Unlock()
	next := p.next
	if p.next, p.finished = nil, next == nil; next != nil {
		p.resizeQueue(next.definition, next.staffing.Workers)
		slices.SortStableFunc(p.handovers, func(a, b handover) int { return cmp.Compare(a.ticket, b.ticket) })
		next.since, next.earlierTime = time.Now(), p.WorkerTime()
		for _, stage := range next.definition.Stages() {
			stage.Stats.NoteDelivery() // what failed before may have been mended
		}
		p.crew.Store(next)
		close(next.inCharge)
	}
	return next
}

// heirs says which stage takes the stuck events of each old one: that of the same
// id or, where exactly one output went and one came, the newcomer.
func heirs(before, after *Definition) map[string]*Stage {
	heirs, old, fresh := map[string]*Stage{}, before.Stages(), after.Stages()
	var gone []*Stage
	for _, stage := range old {
		if i := slices.IndexFunc(fresh, func(s *Stage) bool { return s.ID == stage.ID && s.Kind == stage.Kind }); i >= 0 {
			heirs[stage.ID] = fresh[i]
			fresh = slices.Delete(fresh, i, i+1)
		} else if stage.Kind == abi.Output {
			gone = append(gone, stage)
		}
	}
	come := slices.DeleteFunc(fresh, func(s *Stage) bool { return s.Kind != abi.Output })
	if len(gone) == 1 && len(come) == 1 {
		heirs[gone[0].ID] = come[0]
	}
	return heirs
}

// handover is a batch that a reload interrupted. It is still unacknowledged.
type handover struct {
	batch   *queue.Batch
	ticket  uint64
	letters []letter
	// read and out are counted when the batch is done.
	read, out int
}

func (p *Pipeline) handOver(h handover) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.handovers = append(p.handovers, h)
}

func (p *Pipeline) takeHandover() (h handover, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if ok = len(p.handovers) > 0; ok {
		h = p.handovers[0]
		p.handovers = slices.Delete(p.handovers, 0, 1)
	}
	return h, ok
}

// inheritAll finishes what the last crew could not, before anything newer.
func (w *worker) inheritAll(ctx context.Context) {
	for !errors.Is(context.Cause(ctx), errReloading) {
		h, ok := w.crew.pipeline.takeHandover()
		if !ok {
			return
		}
		w.ticket, w.flush = outOfTurn, plugin.Process
		w.pass(ctx, h, w.inherit(h.letters))
	}
}

// inherit puts unfinished events back where they stood, and returns those that had not started.
func (w *worker) inherit(letters []letter) (fresh []*event.Event) {
	for _, l := range letters {
		if !l.unfinished {
			w.letters = append(w.letters, l)
			continue
		}
		heir := w.crew.heirs[l.Plugin]
		if heir != nil {
			l.Plugin, l.Name = heir.ID, heir.Name
		}
		var err error
		if fresh, err = w.resume(&l.Letter, l.order, fresh); err != nil {
			l.Reason, l.unfinished = "a reload interrupted the event, and "+err.Error(), false
			w.letters = append(w.letters, l)
		} else if heir != nil && heir.Stats == l.stage.Stats {
			w.laneOf(heir.ID).counted++
		}
	}
	return fresh
}
