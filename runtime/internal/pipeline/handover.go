package pipeline

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// handover is what a reload interrupted of a batch. It holds a share of the batch until the next pool has finished it.
type handover struct {
	settlement *settlement
	ticket     uint64
	letters    []letter
}

// handoverList is safe for concurrent use.
type handoverList struct {
	mu      sync.Mutex
	waiting []handover
}

func (l *handoverList) add(h handover) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = append(l.waiting, h)
}

// take returns the oldest one.
func (l *handoverList) take() (h handover, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting) == 0 {
		return h, false
	}
	h = l.waiting[0]
	l.waiting = slices.Delete(l.waiting, 0, 1)
	return h, true
}

// prepare puts the handovers in order, and addresses their letters to the successors of their plugins.
func (l *handoverList) prepare(successors map[string]*Stage) {
	l.mu.Lock()
	defer l.mu.Unlock()
	slices.SortStableFunc(l.waiting, func(a, b handover) int { return cmp.Compare(a.age(), b.age()) })
	for _, h := range l.waiting {
		for i := range h.letters {
			h.letters[i].readdress(successors)
		}
	}
}

// age orders handovers. What was in a buffer is older than all that workers had.
func (h *handover) age() uint64 {
	if h.settlement.buffer != nil {
		return 0
	}
	return max(h.ticket+1, h.ticket) // outOfTurn stays last
}

func (l *letter) readdress(successors map[string]*Stage) {
	if !l.isUnfinished {
		return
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

// handOver leaves letters for the next pool's workers or, if the worker is a sender, for its next senders.
func (w *worker) handOver(s *settlement, letters []letter) {
	list := &w.pool.pipeline.handovers
	if w.pass.isSender {
		list = &s.buffer.handovers
	}
	s.share()
	list.add(handover{settlement: s, ticket: w.pass.ticket, letters: letters})
}

// finishHandovers finishes what the last pool could not, before anything newer.
func (w *worker) finishHandovers(ctx context.Context) {
	for !w.pool.isRetiring.Load() {
		h, ok := w.pool.pipeline.handovers.take()
		if !ok {
			return
		}
		w.finishHandover(ctx, h)
	}
}

func (w *worker) finishHandover(ctx context.Context, h handover) {
	w.pass.begin(outOfTurn, plugin.Process)
	defer w.pass.end()
	out := w.resume(h).run(ctx, func(o *output, events []*event.Event) { o.take(ctx, events, h.settlement) })
	h.settlement.out.Add(int64(out))
	// Should another reload interrupt it, the batch keeps its place in the order.
	w.pass.ticket = h.ticket
	w.settle(ctx, h.settlement)
}

// resume restores a handover's unfinished events. The rest of its letters become the pass's.
func (w *worker) resume(h handover) *resumption {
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
	return resumption
}
