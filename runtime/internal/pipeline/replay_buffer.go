package pipeline

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/queue"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/dlq"
)

var errStillBuffered = errors.New("the events stay in the buffer")

// OrphanedBuffers returns the names of the persisted buffers that hold events and belong to no output.
func (p *Pipeline) OrphanedBuffers() []string {
	return OrphanedBuffers(p.env.BuffersDir, p.Definition().Stages())
}

// OrphanedBuffers returns the names of the buffers in dir that hold events and belong to none of the stages.
func OrphanedBuffers(dir string, stages []*Stage) (names []string) {
	entries, _ := os.ReadDir(dir) // there is no folder until there has been a buffer
	for _, entry := range entries {
		isInUse := slices.ContainsFunc(stages, func(s *Stage) bool { return s.Key == entry.Name() && s.Buffer != nil && s.Buffer.Persisted })
		if !isInUse && queue.HasBacklog(filepath.Join(dir, entry.Name())) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// ReplayBuffer offers the events of an orphaned buffer to the output with that id, if they meet its conditions.
func (p *Pipeline) ReplayBuffer(ctx context.Context, name, id string) (Replayed, error) {
	if orphans := p.OrphanedBuffers(); !slices.Contains(orphans, name) {
		return Replayed{}, fmt.Errorf("there is no buffer %q that holds events and has no output; those that do: %q", name, orphans)
	}
	return p.ReplayFolder(ctx, filepath.Join(p.env.BuffersDir, name), id)
}

// ReplayFolder is ReplayBuffer for the buffer in dir, which may have been another pipeline's.
func (p *Pipeline) ReplayFolder(ctx context.Context, dir, id string) (Replayed, error) {
	pool := p.pool.Load()
	stages := pool.definition.Stages()
	i := slices.IndexFunc(stages, func(s *Stage) bool { return s.ID == id && s.Kind == abi.Output })
	if i < 0 {
		return Replayed{}, fmt.Errorf("there is no output with the id %q", id)
	}
	to := pool.stages[stages[i]]
	r := newReplayer(pool, func(*dlq.Letter) bool { return true })
	if to.Buffer != nil {
		r.pageSize = to.Buffer.BatchEvents
	}
	var down error
	r.onDown = func(string) { down = fmt.Errorf("output %q takes nothing", id) }
	r.visit = func(ctx context.Context, pageSize int, visit func([]dlq.Letter) ([]bool, error)) error {
		return queue.VisitStored(ctx, p.storedBuffer(dir, to), pageSize, func(batch *queue.Batch) error {
			return errors.Join(p.replayBatch(batch, to.Stage, visit), down)
		})
	}
	err := pool.replayInTurn(ctx, r)
	return r.result, err
}

// replayBatch marks the entries that stay in the buffer. An entry can only go as a whole,
// so where some of its events are done with, the others become dead letters.
func (p *Pipeline) replayBatch(batch *queue.Batch, to *Stage, visit func([]dlq.Letter) ([]bool, error)) error {
	letters := p.lettersOf(batch, to)
	remove, err := visit(plainLetters(letters))
	if err != nil || remove == nil {
		batch.MarkUnsafe(errStillBuffered)
		return err
	}
	var rest []letter
	start := 0
	for i, part := range batch.Parts {
		if !slices.Contains(remove[start:part.End], true) {
			batch.Parts[i].Err = errStillBuffered
		}
		for _, l := range letters[start:part.End] {
			if batch.Parts[i].Err == nil && !remove[l.record] {
				l.Reason = "the replay of a buffer did not deliver the event"
				rest = append(rest, l)
			}
		}
		start = part.End
	}
	if _, err := p.store(rest, p.env.DeadLetters.WriteNow); err != nil {
		batch.MarkUnsafe(errStillBuffered)
		return err
	}
	return nil
}
