package pipeline

import (
	"cmp"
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

// replayWindow is what a replay has learned of how many letters one output takes at once.
type replayWindow struct {
	// size is the most letters to offer at once, or 0 for a whole page.
	size                    int
	successes, loneFailures int
}

// deliver offers letters to an output without ever blocking on it. It halves a piece that fails as
// a whole, since that may be too large for the destination, or hold one letter that spoils a request.
// An SDK's sender halves requests too, but the host cannot count on a guest having one.
// The pieces of a page share one count of retries.
func (r *replayer) deliver(ctx context.Context, o *output, events []*event.Event) {
	if r.windows[o] == nil {
		r.windows[o] = new(replayWindow)
	}
	window := r.windows[o]
	for len(events) > 0 {
		size := min(len(events), cmp.Or(window.size, len(events)))
		left := o.offerWithRetries(ctx, events[:size])
		switch {
		case ctx.Err() != nil:
			o.pass.leaveUnfinished(o.sharedStage, slices.Concat(eventsOf(left), events[size:]))
			return
		case len(left) < size:
			window.noteSuccess(size)
		case size > 1:
			window.size = (size + 1) / 2
			window.successes = 0
			continue
		default:
			window.loneFailures++
		}
		for _, u := range left {
			o.pass.park(o.sharedStage, u.event, u.reason)
		}
		events = events[size:]

		if window.loneFailures == loneFailuresToGiveUp {
			for _, e := range events {
				o.pass.park(o.sharedStage, e, left[0].reason)
			}
			*window = replayWindow{}
			r.onDown(o.Key)
			return
		}
		if window.loneFailures > 1 {
			// A run of bad letters must not hide the same good ones at every sweep.
			cut := rand.IntN(len(events) + 1)
			events = slices.Concat(events[cut:], events[:cut])
		}
	}
}

func (w *replayWindow) noteSuccess(size int) {
	w.loneFailures = 0
	if size != w.size {
		return
	}
	w.successes++
	if w.successes == successesToWiden {
		w.size *= 2
		w.successes = 0
	}
}
