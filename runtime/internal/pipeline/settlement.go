package pipeline

import (
	"sort"
	"sync"
	"sync/atomic"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/queue"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// settlement is the one handle through which a batch is finished. Whoever has work
// left for the batch holds a share. When the last share is released, by whoever and
// however late, the batch is counted and its inputs are told. It is safe for concurrent use.
type settlement struct {
	pipeline *Pipeline
	batch    *queue.Batch
	shares   atomic.Int32
	// out counts the events that came out of the filters.
	out atomic.Int64

	mu sync.Mutex // guards the Err of the batch's parts
}

// newSettlement takes over a batch. The caller holds the first share.
func newSettlement(p *Pipeline, batch *queue.Batch) *settlement {
	s := &settlement{pipeline: p, batch: batch}
	s.shares.Store(1)
	return s
}

// share adds a holder. Only a holder may call it.
func (s *settlement) share() { s.shares.Add(1) }

// release gives up a share.
func (s *settlement) release() {
	if s.shares.Add(-1) > 0 {
		return
	}
	s.pipeline.Stats.Filtered.Add(int64(len(s.batch.Records)))
	s.pipeline.Stats.Out.Add(s.out.Load())
	s.pipeline.queue.Release(s.batch)
}

// isReplayable reports whether a record's source will send it again if it is not acknowledged.
func (s *settlement) isReplayable(record int32) bool {
	return record != plugin.NoRecord && s.partOf(record).Source.Replayable
}

// markUnsafe has err, in place of an acknowledgement, go to the input of a record.
func (s *settlement) markUnsafe(record int32, err error) {
	if record == plugin.NoRecord {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.partOf(record).Err = err
}

func (s *settlement) partOf(record int32) *queue.Part {
	parts := s.batch.Parts
	return &parts[sort.Search(len(parts), func(i int) bool { return parts[i].End > int(record) })]
}
