package pipeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// handover is what a reload interrupted of a batch. It holds a share of the batch until the next pool has finished it.
type handover struct {
	settlement *settlement
	ticket     uint64
	letters    []letter
}

func (p *Pipeline) handOver(s *settlement, ticket uint64, letters []letter) {
	s.share()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.handovers = append(p.handovers, handover{settlement: s, ticket: ticket, letters: letters})
}

// takeHandover returns the oldest one.
func (p *Pipeline) takeHandover() (h handover, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.handovers) == 0 {
		return h, false
	}
	h = p.handovers[0]
	p.handovers = slices.Delete(p.handovers, 0, 1)
	return h, true
}

// prepareHandovers puts the handovers in queue order, and addresses their letters to the successors of their plugins.
// It needs the pipeline's lock.
func (p *Pipeline) prepareHandovers(successors map[string]*Stage) {
	slices.SortStableFunc(p.handovers, func(a, b handover) int { return cmp.Compare(a.ticket, b.ticket) })
	for _, h := range p.handovers {
		for i := range h.letters {
			l := &h.letters[i]
			if !l.isUnfinished {
				continue
			}
			if successor := successors[l.Key]; successor != nil {
				l.address(successor)
			}
			for j, route := range l.Routes {
				if key, guard := splitRoute(route); successors[key] != nil {
					l.Routes[j] = storedRoute(successors[key].Key, guard)
				}
			}
		}
	}
}

// finishHandovers finishes what the last pool could not, before anything newer.
func (w *worker) finishHandovers(ctx context.Context) {
	for !w.pool.isRetiring.Load() {
		h, ok := w.pool.pipeline.takeHandover()
		if !ok {
			return
		}
		w.finishHandover(ctx, h)
	}
}

func (w *worker) finishHandover(ctx context.Context, h handover) {
	w.pass.begin(outOfTurn, plugin.Process)
	defer w.pass.end()
	resumption := newResumption(w)
	for _, l := range h.letters {
		if !l.isUnfinished {
			w.pass.letters = append(w.pass.letters, l)
			continue
		}
		at, err := resumption.add(&l.Letter, l.record)
		if err != nil {
			l.Reason = "a reload interrupted the event, and " + err.Error()
			l.isUnfinished = false
			w.pass.letters = append(w.pass.letters, l)
		} else if at != nil && at.Stats == l.stats {
			at.alreadyCounted++
		}
	}
	out := resumption.run(ctx, func(ctx context.Context, o *output, events []*event.Event) { o.deliverWithRetry(ctx, events) })
	h.settlement.out.Add(int64(out))
	// Should another reload interrupt it, the batch keeps its place in the order.
	w.pass.ticket = h.ticket
	w.settle(ctx, h.settlement)
}
