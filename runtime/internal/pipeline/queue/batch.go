package queue

import (
	"sync/atomic"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// Batch is a worker's share of the queue. It belongs to the worker from Take until Release.
type Batch struct {
	Data    []byte
	Records []record.Record
	// Parts divide Records by the chunk that they came from.
	Parts []Part

	due time.Time // when it leaves even if it is not full
}

// Part is a run of a batch's records.
type Part struct {
	Source   *record.Source
	Received time.Time
	// End is the index in Records after the part's last.
	End int
	// Err, if the worker sets it, says that the part's events are not safe.
	Err error

	receipt *receipt
}

// receipt calls a chunk's Done once all its parts are finished.
type receipt struct {
	done    func(error)
	pending atomic.Int64
	failure atomic.Pointer[error]
}

func newReceipt(done func(error)) *receipt {
	if done == nil {
		return nil
	}
	r := &receipt{done: done}
	r.pending.Store(1) // Push's own share, until it has admitted everything
	return r
}

func (r *receipt) share() *receipt {
	if r != nil {
		r.pending.Add(1)
	}
	return r
}

func (r *receipt) finish(err error) {
	if r == nil {
		return
	}
	if err != nil {
		failure := err
		r.failure.CompareAndSwap(nil, &failure)
	}
	if r.pending.Add(-1) > 0 {
		return
	}
	if failure := r.failure.Load(); failure != nil {
		err = *failure
	}
	r.done(err)
}

// add copies records, which lie in data, and returns the bytes that they took.
func (b *Batch) add(data []byte, records []record.Record, part Part) int {
	first, last := records[0].Start, records[len(records)-1].End
	shift, base := uint32(len(b.Data))-first, len(b.Records)
	b.Data = append(b.Data, data[first:last]...)
	b.Records = append(b.Records, records...)
	for i := range b.Records[base:] {
		r := &b.Records[base+i]
		r.Start, r.End = r.Start+shift, r.End+shift
	}
	part.End = len(b.Records)
	b.Parts = append(b.Parts, part)
	return int(last - first)
}
