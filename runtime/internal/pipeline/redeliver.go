package pipeline

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

const (
	// loneFailuresToGiveUp is how many letters in a row must fail, each offered alone, for an output to count as down.
	loneFailuresToGiveUp = 4
	// successesToWiden keeps a destination that is slow for good from timing out at every other piece.
	successesToWiden = 4
)

// pace is what a courier has learned of one output.
type pace struct {
	// window is the most letters to offer at once, or 0 for a whole page.
	window                  int
	successes, loneFailures int
	isDown                  bool
}

// redeliver is persevere for a courier. It halves a piece that fails as a whole, since
// that may be too large for the destination, or hold one letter that spoils a request.
// The pieces of a page share one count of retries.
func (l *lane) redeliver(ctx context.Context, events []*event.Event) {
	w, p := l.worker, &l.pace
	for len(events) > 0 {
		size, mark := len(events), len(w.letters)
		if p.window > 0 {
			size = min(size, p.window)
		}
		l.persevere(ctx, events[:size])
		parked := w.letters[mark:]
		switch {
		case ctx.Err() != nil:
			w.leaveUnfinished(l.Stage, events[size:])
			return
		case len(parked) < size || slices.ContainsFunc(parked, func(l letter) bool { return !l.Exhausted }):
			p.noteSuccess(size)
		case size > 1:
			p.window, p.successes, w.letters = (size+1)/2, 0, w.letters[:mark]
			continue
		case p.loneFailures+1 == loneFailuresToGiveUp:
			for _, e := range events[size:] {
				w.deadLetter(l.Stage, e, parked[0].Reason, true)
			}
			*p = pace{isDown: true}
			return
		default:
			// A run of bad letters must not hide the same good ones at every sweep.
			if p.loneFailures++; p.loneFailures > 1 {
				cut := size + rand.IntN(len(events)-size+1)
				events = slices.Concat(events[:size], events[cut:], events[size:cut])
			}
		}
		events = events[size:]
	}
}

func (p *pace) noteSuccess(size int) {
	if p.loneFailures = 0; size == p.window {
		if p.successes++; p.successes == successesToWiden {
			p.window, p.successes = 2*p.window, 0
		}
	}
}
