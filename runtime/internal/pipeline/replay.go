package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/dlq"
)

// Replayed says what became of the dead letters that were picked.
type Replayed struct {
	// Done letters have been delivered, or dropped by a filter.
	Done int `json:"done"`
	// Failed letters are dead letters again, or still.
	Failed int `json:"failed"`
	// Refused counts, by reason, the letters that have no place in the pipeline as it now is.
	Refused map[string]int `json:"refused,omitempty"`
}

// Refusals describes Refused.
func (r Replayed) Refusals() string {
	var lines []string
	for reason, count := range r.Refused {
		lines = append(lines, fmt.Sprintf("%s (%d events)", reason, count))
	}
	slices.Sort(lines)
	return strings.Join(lines, "; ")
}

// replayer takes dead letters through a pipeline. It has a worker of its own, with
// its own instances, because the others may all be waiting for it to make room.
type replayer struct {
	worker *worker
	// visit goes through the letters, as dlq.Queue.Visit does.
	visit    func(ctx context.Context, pageSize int, visit func(page []dlq.Letter) (remove []bool, err error)) error
	pageSize int
	pick     func(*dlq.Letter) bool
	windows  map[*output]*replayWindow
	// onDown is given the key of each output that takes nothing, however little it is offered.
	onDown func(key string)
	result Replayed
}

// Replay offers each picked dead letter again to the plugin that failed it, and
// then to what follows that filter. It never blocks on an output.
func (p *Pipeline) Replay(ctx context.Context, pick func(*dlq.Letter) bool) (Replayed, error) {
	pool := p.pool.Load()
	r := newReplayer(pool, pick)
	err := pool.replayInTurn(ctx, r)
	return r.result, err
}

func newReplayer(pool *workerPool, pick func(*dlq.Letter) bool) *replayer {
	r := &replayer{
		worker: newWorker(pool, len(pool.workers)), visit: pool.pipeline.env.DeadLetters.Visit, pageSize: pool.definition.BatchSize,
		pick: pick, windows: map[*output]*replayWindow{}, onDown: func(string) {},
	}
	r.worker.pass.ticket = outOfTurn
	r.worker.pass.onExhausted = retry.DeadLetter
	return r
}

// replayInTurn runs a replay after any other, and ends it when the workers stop.
func (pool *workerPool) replayInTurn(ctx context.Context, r *replayer) error {
	select {
	case pool.replaying <- struct{}{}:
		defer func() { <-pool.replaying }()
	case <-pool.background.Done():
	}
	if pool.background.Err() != nil {
		return errors.New("the pipeline is stopping or reloading")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(pool.background, cancel)()
	return r.run(ctx)
}

func (r *replayer) run(ctx context.Context) error {
	pool := r.worker.pool
	defer r.worker.closeInstances()
	err := r.visit(ctx, r.pageSize, func(page []dlq.Letter) ([]bool, error) { return r.replayPage(ctx, page) })
	if pool.pipeline.env.DeadLetters.Stats().Letters == 0 {
		pool.clearParked()
	}
	return err
}

// replayPage returns which letters of the page to remove.
func (r *replayer) replayPage(ctx context.Context, page []dlq.Letter) ([]bool, error) {
	defer r.worker.pass.reset()
	resumption := newResumption(r.worker)
	taken := make([]bool, len(page))
	for i := range page {
		if !r.pick(&page[i]) {
			continue
		}
		if _, err := resumption.add(&page[i], int32(i)); err != nil {
			r.noteRefusal(err)
		} else {
			taken[i] = true
		}
	}
	if !slices.Contains(taken, true) {
		return nil, nil
	}
	if err := r.worker.openInstances(true); err != nil {
		return nil, err
	}
	resumption.run(ctx, func(o *output, events []*event.Event) {
		o.run(ctx, events, func(ctx context.Context, events []*event.Event) { r.deliver(ctx, o, events) })
	})
	return r.settlePage(page, taken)
}

func (r *replayer) noteRefusal(reason error) {
	if r.result.Refused == nil {
		r.result.Refused = map[string]int{}
	}
	r.result.Refused[reason.Error()]++
}

// settlePage stores the letters that a page gave rise to, before the old ones go.
func (r *replayer) settlePage(page []dlq.Letter, taken []bool) (remove []bool, err error) {
	remove = slices.Clone(taken)
	failed := make([]bool, len(page))
	var changed []letter
	for _, l := range r.worker.pass.takeLetters() {
		if l.record == plugin.NoRecord {
			changed = append(changed, l)
			continue
		}
		failed[l.record] = true
		// An output's letter that still only lacks a working destination stays in its place.
		if old := &page[l.record]; old.Kind == string(abi.Output) && l.Exhausted && (old.Exhausted || l.isUnfinished) {
			remove[l.record] = false
			l.stats.DeadLettered.Add(1)
		} else {
			changed = append(changed, l)
		}
	}
	p := r.worker.pool.pipeline
	if _, err := p.store(changed, p.env.DeadLetters.WriteNow); err != nil {
		return nil, err
	}
	if err := p.env.SyncOutputs(); err != nil {
		return nil, err
	}
	for i := range page {
		if failed[i] {
			r.result.Failed++
		} else if taken[i] {
			r.result.Done++
		}
	}
	return remove, nil
}
