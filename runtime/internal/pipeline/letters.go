package pipeline

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/dlq"
)

const storeRetryDelay = 5 * time.Second

// letter is an event set aside until the end of its pass, so that no plugin
// instance is held while the dead-letter queue is full.
type letter struct {
	dlq.Letter
	// stats are those of the stage that set the event aside, or nil before the first filter.
	stats *plugin.Stats
	// record is the event's Record.
	record int32
	// isUnfinished says that nothing is wrong with the event but that time ran out.
	isUnfinished bool
}

// deadLetter sets aside an event that is at fault. Only a replay offers it again.
func (p *pass) deadLetter(stage *sharedStage, e *event.Event, reason string) {
	p.letters = append(p.letters, p.newLetter(stage, e, reason))
}

// park sets aside an event that the sweeper is to offer again.
func (p *pass) park(stage *sharedStage, e *event.Event, reason string) {
	l := p.newLetter(stage, e, reason)
	l.Exhausted = true
	p.letters = append(p.letters, l)
}

// leaveUnfinished sets aside events that have yet to go through stage, or through any filter if that is nil.
func (p *pass) leaveUnfinished(stage *sharedStage, events []*event.Event) {
	for _, e := range events {
		p.park(stage, e, record.ErrAbandoned.Error())
		p.letters[len(p.letters)-1].isUnfinished = true
	}
}

func (p *pass) newLetter(stage *sharedStage, e *event.Event, reason string) letter {
	l := letter{record: e.Record, Letter: dlq.Letter{
		Event:  e.AppendStored(nil),
		Routes: p.routes.stored(e),
		Reason: strings.Clone(strings.ToValidUTF8(reason, "\uFFFD")),
		Time:   p.pipeline.env.Now(),
	}}
	if stage != nil {
		l.address(stage.Stage)
		l.Guard = stage.guard
		l.stats = stage.Stats
	}
	p.tracer.noteLetter(e, l.Reason)
	return l
}

// address makes the letter one for stage.
func (l *letter) address(stage *Stage) {
	l.Plugin = stage.ID
	l.Key = stage.Key
	l.Name = stage.Name
	l.Kind = string(stage.Kind)
}

func (p *pass) takeLetters() []letter {
	letters := p.letters
	p.letters = nil
	return letters
}

// storeWaiting stores letters, and treats a full queue or a failing disk as backpressure. It returns those that are left when ctx ends.
func (p *Pipeline) storeWaiting(ctx context.Context, letters []letter) []letter {
	if len(letters) == 0 || ctx.Err() != nil {
		return letters
	}
	if stats := letters[len(letters)/2].stats; stats != nil {
		stats.DeadLetterWait.Start()
		defer stats.DeadLetterWait.Stop()
	}
	write := func(plain []dlq.Letter) error { return p.env.DeadLetters.Write(ctx, plain) }
	for {
		left, err := p.store(letters, write)
		if err == nil {
			p.problems.Clear(deadLettersUnwritable)
		}
		if err == nil || ctx.Err() != nil {
			return left
		}
		letters = left
		p.problems.Raise(deadLettersUnwritable, err.Error())
		retry.Sleep(ctx, storeRetryDelay, nil)
	}
}

// storeAtStop is for when there is no time to wait. It stores only what cannot be
// had again, as far as there is room, and marks the rest of the batch as unsafe.
func (p *Pipeline) storeAtStop(s *settlement, letters []letter) {
	var fromState, unacknowledged []letter
	leftInSource := map[int32]bool{}
	for _, l := range letters {
		switch {
		case l.record == plugin.NoRecord:
			fromState = append(fromState, l)
		case s.isReplayable(l.record):
			s.markUnsafe(l.record, record.ErrAbandoned)
			leftInSource[l.record] = true
		default:
			unacknowledged = append(unacknowledged, l)
		}
	}
	if s.buffer == nil || !s.buffer.isPersisted {
		p.Stats.Abandoned.Add(int64(len(leftInSource)))
	}

	// What a filter flushed stands for events that were acknowledged long ago, so it alone may pass the limit.
	lost, err := p.store(fromState, p.env.DeadLetters.WriteNow)
	p.noteLost(len(lost), err)
	lost, err = p.store(unacknowledged, p.writeFitting)
	p.noteLost(len(lost), err)
	for _, l := range lost {
		s.markUnsafe(l.record, err)
	}
}

func (p *Pipeline) writeFitting(letters []dlq.Letter) error {
	written, err := p.env.DeadLetters.WriteFitting(letters)
	if err == nil {
		return nil
	}
	return &dlq.WriteError{Written: written, Err: err}
}

func (p *Pipeline) noteLost(events int, cause error) {
	if events > 0 {
		p.Stats.Lost.Add(int64(events))
		p.problems.Lose(lostAtStop, int64(events), cause.Error())
	}
}

// store writes and counts letters, and returns those that it could not.
func (p *Pipeline) store(letters []letter, write func([]dlq.Letter) error) ([]letter, error) {
	if len(letters) == 0 {
		return nil, nil
	}
	if err := p.env.SaveKeys(); err != nil {
		return letters, err
	}
	written := len(letters)
	err := write(plainLetters(letters))
	if partial, ok := errors.AsType[*dlq.WriteError](err); ok {
		written = partial.Written
	}
	for _, l := range letters[:written] {
		if l.stats == nil {
			continue
		}
		l.stats.DeadLettered.Add(1)
		if !l.Exhausted {
			l.stats.NoteRejected(l.Reason)
		}
	}
	p.Stats.DeadLettered.Add(int64(written))
	return letters[written:], err
}

func plainLetters(letters []letter) []dlq.Letter {
	plain := make([]dlq.Letter, len(letters))
	for i := range letters {
		plain[i] = letters[i].Letter
	}
	return plain
}
