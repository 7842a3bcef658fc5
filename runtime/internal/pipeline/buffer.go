package pipeline

import (
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/queue"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/dlq"
)

// buffer is an output's own queue. It lasts through reloads for as long as its output keeps its key and the buffer its type.
type buffer struct {
	queue.Buffer
	isPersisted bool
	start       sync.Once
	// handovers are the batches of its senders that a reload interrupted.
	handovers handoverList
}

func (p *Pipeline) openBuffer(s *sharedStage, limits queue.BufferLimits) (*buffer, error) {
	if !s.Buffer.Persisted {
		return &buffer{Buffer: queue.NewMemoryBuffer(limits, p.env.Now, p.queue.Urgency())}, nil
	}
	stored, err := queue.OpenPersistedBuffer(p.storedBuffer(filepath.Join(p.env.BuffersDir, s.Key), s), limits, p.env.Now)
	if err != nil {
		return nil, fmt.Errorf("the buffer of output %q: %w", s.ID, err)
	}
	return &buffer{Buffer: stored, isPersisted: true}, nil
}

// storedBuffer gives the settings of the persisted buffer in dir, whose events are for s.
func (p *Pipeline) storedBuffer(dir string, s *sharedStage) queue.PersistedSettings {
	return queue.PersistedSettings{Dir: dir, SyncOutputs: p.env.SyncOutputs, Log: s.log, Problems: s.problems}
}

// newSettlement takes over a batch of the buffer.
func (b *buffer) newSettlement(p *Pipeline, batch *queue.Batch) *settlement {
	s := newSettlement(p, batch)
	s.buffer = b
	if identify := b.Identify(); identify != nil {
		id := ""
		s.identity = func() (_ string, err error) {
			if id == "" {
				id, err = identify(batch)
			}
			return id, err
		}
	}
	return s
}

// closeBuffer ends a buffer whose senders have stopped. What a persisted one holds stays on disk. What one
// in memory holds goes to the pool that follows, if there is one, and is otherwise treated as at any stop.
func (p *Pipeline) closeBuffer(s *sharedStage, isFollowed bool) {
	b := s.senders.buffer
	passOn := func(h handover) {
		if isFollowed && !b.isPersisted {
			p.handovers.add(h)
			return
		}
		p.storeAtStop(h.settlement, h.letters)
		h.settlement.release()
	}
	for h, ok := b.handovers.take(); ok; h, ok = b.handovers.take() {
		passOn(h)
	}
	left, lost, err := b.Close(func(batch *queue.Batch) {
		passOn(handover{settlement: b.newSettlement(p, batch), letters: p.lettersOf(batch, s.Stage)})
	})
	if !isFollowed {
		p.Stats.LeftInBuffers.Add(left)
	}
	p.noteLost(int(lost), errors.New("a persisted buffer could not be written"))
	if err != nil {
		p.fail(fmt.Errorf("closing the buffer of output %q: %w", s.ID, err))
	}
}

// lettersOf returns the events of a buffer's batch as letters that have yet to go to an output. They alias the batch.
func (p *Pipeline) lettersOf(batch *queue.Batch, to *Stage) []letter {
	letters := make([]letter, 0, len(batch.Records))
	now := p.env.Now()
	for _, part := range batch.Parts {
		guard, _ := splitConditions(part.Source.Conditions)
		for _, r := range batch.Records[len(letters):part.End] {
			l := letter{stats: to.Stats, record: int32(len(letters)), isUnfinished: true, Letter: dlq.Letter{
				Event: batch.Data[r.Start:r.End], Guard: guard, Exhausted: true, Reason: record.ErrAbandoned.Error(), Time: now,
			}}
			l.address(to)
			letters = append(letters, l)
		}
	}
	return letters
}

// BufferStats is a snapshot of an output's buffer.
type BufferStats struct {
	queue.Stats
	Senders int
}

// BufferStats returns what an output's buffer holds, or nil if it has none.
func (p *Pipeline) BufferStats(stage *Stage) *BufferStats {
	s := p.pool.Load().stages[stage]
	if s == nil || s.senders == nil {
		return nil
	}
	return &BufferStats{Stats: s.senders.buffer.Stats(), Senders: s.senders.limits.Senders}
}
