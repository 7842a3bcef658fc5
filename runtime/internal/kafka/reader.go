package kafka

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

// A chunk is small enough for a rebalance or a shutdown not to wait long behind it.
const chunkEvents, chunkBytes = 256, 128 << 10

// Framing turns messages into records. Only the goroutine of Run calls it.
type Framing interface {
	// Source describes a partition.
	Source(topic string, partition int32) *record.Source
	// Frame emits the records of one whole message.
	Frame(source *record.Source, message []byte, emit func(*record.Chunk) error) error
}

var errStopReading = errors.New("the partition is no longer read")

// reader gathers the records of consecutive messages into chunks.
type reader struct {
	consumer *Consumer
	framing  Framing

	assignment *assignment
	chunk      record.Chunk
	// next is the first message that has not been framed in full.
	next kgo.EpochOffset
	// messages counts the messages whose last record is in chunk.
	messages int
}

// read pushes a batch. What it leaves, because ctx has ended or the partition is revoked, is never committed.
func (r *reader) read(ctx context.Context, batch partitionBatch) error {
	first := batch.messages[0]
	r.chunk.Reset()
	r.chunk.Source = r.framing.Source(first.Topic, first.Partition)
	r.assignment = batch.assignment
	r.next = kgo.EpochOffset{Epoch: -1, Offset: first.Offset}
	r.messages = 0
	err := r.frame(ctx, batch.messages)
	if errors.Is(err, errStopReading) {
		return nil
	}
	return err
}

func (r *reader) frame(ctx context.Context, messages []*kgo.Record) error {
	var offset int64
	gather := func(c *record.Chunk) error {
		for _, each := range c.Records {
			if len(r.chunk.Records) >= chunkEvents || len(r.chunk.Data) >= chunkBytes {
				if err := r.push(ctx); err != nil {
					return err
				}
			}
			r.chunk.Append(each.Format, c.Data[each.Start:each.End], offset)
		}
		return nil
	}
	for _, m := range messages {
		offset = m.Offset
		if !m.Attrs.IsControl() {
			if err := r.framing.Frame(r.chunk.Source, m.Value, gather); err != nil {
				return fmt.Errorf("topic %s, partition %d, offset %d: %w", m.Topic, m.Partition, offset, err)
			}
		}
		r.next = kgo.EpochOffset{Epoch: m.LeaderEpoch, Offset: offset + 1}
		r.messages++
	}
	return r.push(ctx)
}

func (r *reader) push(ctx context.Context) error {
	if ctx.Err() != nil {
		return errStopReading
	}
	c := r.consumer
	a := r.assignment
	pending := c.offsets.addChunk(a, r.next, r.messages)
	if pending == nil {
		return errStopReading
	}
	r.messages = 0
	if len(r.chunk.Records) == 0 {
		c.offsets.acknowledge(a, pending)
		return nil
	}
	r.chunk.Done = func(err error) {
		if err == nil {
			c.offsets.acknowledge(a, pending)
		} else {
			// The offset can never pass this chunk, and only a new start reads it again.
			c.fail(fmt.Errorf("topic %s, partition %d: %w", a.id.topic, a.id.number, err))
		}
	}
	defer r.chunk.Reset()
	return c.sink.Push(&r.chunk)
}
