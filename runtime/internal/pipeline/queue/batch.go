package queue

import (
	"slices"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/limits"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// Batch is the records that a worker takes at one time. It belongs to the worker from Take until Release.
type Batch struct {
	Data    []byte
	Records []record.Record
	// Parts divide Records by the chunk that they came from.
	Parts []Part

	due time.Time // when the batch may be taken even if it is not full
	// isClosed says that the batch takes no more records, and isIncomplete that it may not leave until it is closed.
	isClosed, isIncomplete bool
}

// Part is a run of a batch's records.
type Part struct {
	Source   *record.Source
	Received time.Time
	// End is the index in Records after the part's last.
	End int
	// Urgent says that a sender is waiting for the part.
	Urgent bool
	// Err, if the worker sets it, says that the part's events are not safe.
	Err error

	ack *chunkAck
}

// add copies records, which lie in data, and returns how many bytes the batch grew by.
func (b *Batch) add(data []byte, records []record.Record, part Part) int {
	span := data[records[0].Start:records[len(records)-1].End]
	shift := uint32(len(b.Data)) - records[0].Start // wraps around if the records move down
	// Growing by a quarter, as append does, would leave four times the batch's size as garbage.
	if size := len(b.Data) + len(span); size > cap(b.Data) && size < limits.MaxReusedBuffer {
		b.Data = append(make([]byte, 0, min(max(size, 2*cap(b.Data)), limits.MaxReusedBuffer)), b.Data...)
	}
	b.Data = append(b.Data, span...)
	b.Records = append(b.Records, records...)
	added := b.Records[len(b.Records)-len(records):]
	for i := range added {
		added[i].Start += shift
		added[i].End += shift
	}
	part.End = len(b.Records)
	b.Parts = append(b.Parts, part)
	return len(span)
}

func (b *Batch) reset() {
	clear(b.Parts)
	b.Data = b.Data[:0]
	b.Records = b.Records[:0]
	b.Parts = b.Parts[:0]
	b.isClosed = false
	b.isIncomplete = false
}

// IsUrgent reports whether a sender is waiting for any of the batch.
func (b *Batch) IsUrgent() bool {
	return slices.ContainsFunc(b.Parts, func(p Part) bool { return p.Urgent })
}

// MarkUnsafe has err, in place of an acknowledgement, go to every input of the batch.
func (b *Batch) MarkUnsafe(err error) {
	for i := range b.Parts {
		b.Parts[i].Err = err
	}
}
