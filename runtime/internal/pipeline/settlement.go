package pipeline

import (
	"sort"
	"sync/atomic"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/queue"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// settlement is the one handle through which a batch is finished. Whoever has work
// left for the batch holds a share. When the last share is released, by whoever and
// however late, the batch is counted and its inputs are told. It is safe for concurrent use.
type settlement struct {
	pipeline *Pipeline
	// buffer is where the batch came from, or nil for the pipeline's queue.
	buffer *buffer
	shares atomic.Int32
	// in counts the batch's records, and out the events that came out of the filters.
	in  int64
	out atomic.Int64
	// identity is for outputs that ask for the batch's id. It is nil unless the batch is stored.
	identity func() (string, error)

	// batch is for the one holder that works on its records. The buffers' shares never touch it.
	batch *queue.Batch
	// unsafe is why some events that were put in a buffer did not become safe, or nil.
	unsafe atomic.Pointer[error]
}

// newSettlement takes over a batch of the pipeline's queue. The caller holds the first share.
func newSettlement(p *Pipeline, batch *queue.Batch) *settlement {
	s := &settlement{pipeline: p, batch: batch, in: int64(len(batch.Records))}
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
	if s.buffer == nil {
		s.pipeline.Stats.Filtered.Add(s.in)
		s.pipeline.Stats.Out.Add(s.out.Load())
	}
	if err := s.unsafe.Load(); err != nil {
		s.batch.MarkUnsafe(*err)
	}
	s.source().Release(s.batch)
}

func (s *settlement) source() *queue.Memory {
	if s.buffer != nil {
		return s.buffer.Batches()
	}
	return s.pipeline.queue
}

// finishBuffered gives up the share of events that were put in a buffer. With an error, they did not become safe.
func (s *settlement) finishBuffered(err error) {
	if err != nil {
		s.unsafe.Store(new(err))
	}
	s.release()
}

// dropRecords frees the batch's records if buffers still hold shares, since a buffer's limit covers
// only its own copies. It is for the last holder that needs the records.
func (s *settlement) dropRecords() {
	if s.shares.Load() > 1 {
		s.batch = s.source().Shrink(s.batch)
	}
}

// isReplayable reports whether a record's source will send it again if it is not acknowledged.
func (s *settlement) isReplayable(record int32) bool {
	return record != plugin.NoRecord && s.partOf(record).Source.Replayable
}

// markUnsafe has err, in place of an acknowledgement, go to the input of a record.
func (s *settlement) markUnsafe(record int32, err error) {
	if record != plugin.NoRecord {
		s.partOf(record).Err = err
	}
}

func (s *settlement) partOf(record int32) *queue.Part {
	parts := s.batch.Parts
	return &parts[sort.Search(len(parts), func(i int) bool { return parts[i].End > int(record) })]
}
