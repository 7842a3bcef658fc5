package pipeline

import (
	"context"
	"errors"
	"sort"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/queue"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/dlq"
)

const storeRetryDelay = 5 * time.Second

// letter is an event set aside until the end of its batch, so that no plugin
// instance is held while the dead-letter queue is full.
type letter struct {
	dlq.Letter
	stage *Stage // nil before the first filter
	order int32
	// unfinished says that nothing is wrong with the event but that time ran out.
	unfinished bool
}

func (w *worker) deadLetter(stage *Stage, e *event.Event, reason string, exhausted bool) {
	l := letter{stage: stage, order: e.Order, Letter: dlq.Letter{
		Event:     e.AppendStored(nil),
		Routes:    strings.FieldsFunc(strings.Clone(e.Routes), func(r rune) bool { return r == '<' || r == '>' }),
		Reason:    strings.Clone(strings.ToValidUTF8(reason, "\uFFFD")),
		Time:      w.crew.pipeline.env.Now(),
		Exhausted: exhausted,
	}}
	if stage != nil {
		l.Plugin, l.Name, l.Kind = stage.ID, stage.Name, string(stage.Kind)
	}
	w.letters = append(w.letters, l)
	w.noteLetter(e, l.Reason)
}

// leaveUnfinished sets aside events that have yet to go through stage, or any filter if that is nil.
func (w *worker) leaveUnfinished(stage *Stage, events []*event.Event) {
	for _, e := range events {
		w.deadLetter(stage, e, record.ErrAbandoned.Error(), true)
		w.letters[len(w.letters)-1].unfinished = true
		e.Dropped = true
	}
}

// settle stores the pass's letters, and marks the parts of the batch that are
// not safe. It returns the letters that a reload has left for the next crew.
func (w *worker) settle(ctx context.Context, batch *queue.Batch) (left []letter) {
	letters, p := w.letters, w.crew.pipeline
	w.letters = nil
	// The sweeper has stopped by the final flush, so nothing would make room.
	if len(letters) > 0 && ctx.Err() == nil && w.flush != plugin.FinalFlush {
		letters = p.storePatiently(ctx, letters)
	}
	if len(letters) == 0 || errors.Is(context.Cause(ctx), errReloading) {
		return letters
	}
	p.settleLate(batch, letters)
	return nil
}

// storePatiently treats a failing disk as it does a full queue: as backpressure.
func (p *Pipeline) storePatiently(ctx context.Context, letters []letter) (left []letter) {
	if stage := letters[len(letters)/2].stage; stage != nil {
		stage.Stats.DeadLetterWait.Start()
		defer stage.Stats.DeadLetterWait.Stop()
	}
	write := func(plain []dlq.Letter) error { return p.env.DeadLetters.Write(ctx, plain) }
	for {
		var err error
		if letters, err = p.store(letters, write); err == nil || ctx.Err() != nil {
			return letters
		}
		p.env.Log.Error().Err(err).Msg("Cannot write to the dead-letter queue; trying again (is the --data-dir writable?)")
		retry.Sleep(ctx, storeRetryDelay, nil)
	}
}

// settleLate is for when time has run out: it stores only what cannot be had again, and does not wait for room.
func (p *Pipeline) settleLate(batch *queue.Batch, letters []letter) {
	var irreplaceable []letter
	abandoned := map[int32]bool{}
	for _, l := range letters {
		if part := partOf(batch, l); part != nil && part.Source.Replayable {
			part.Err = record.ErrAbandoned
			abandoned[l.order] = true
		} else {
			irreplaceable = append(irreplaceable, l)
		}
	}
	p.Stats.Abandoned.Add(int64(len(abandoned)))
	lost, err := p.store(irreplaceable, p.env.DeadLetters.WriteNow)
	if err != nil {
		p.Stats.Lost.Add(int64(len(lost)))
		p.env.Log.Error().Err(err).Int("events", len(lost)).Msg("Cannot write to the dead-letter queue")
	}
	for _, l := range lost {
		if part := partOf(batch, l); part != nil {
			part.Err = err
		}
	}
}

func partOf(batch *queue.Batch, l letter) *queue.Part {
	if l.order == plugin.NoRecord {
		return nil
	}
	return &batch.Parts[sort.Search(len(batch.Parts), func(i int) bool { return batch.Parts[i].End > int(l.order) })]
}

// store writes and counts letters, and returns those that it could not.
func (p *Pipeline) store(letters []letter, write func([]dlq.Letter) error) ([]letter, error) {
	if len(letters) == 0 {
		return nil, nil
	}
	plain := make([]dlq.Letter, len(letters))
	for i := range letters {
		plain[i] = letters[i].Letter
	}
	written, err := len(letters), write(plain)
	if partial := (*dlq.WriteError)(nil); errors.As(err, &partial) {
		written = partial.Written
	}
	for _, l := range letters[:written] {
		if l.stage != nil {
			l.stage.Stats.DeadLettered.Add(1)
		}
	}
	p.Stats.DeadLettered.Add(int64(written))
	return letters[written:], err
}
