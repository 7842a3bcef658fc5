package pipeline

import (
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/queue"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

func TestASenderRestoresEventsWithOrWithoutTheirSize(t *testing.T) {
	const stored = `{"a":1,"@metadata":{"m":2}}`
	for _, add := range []func(*record.Chunk, *event.Event){(*record.Chunk).AppendSealed, (*record.Chunk).AppendStored} {
		s := &sender{worker: &worker{pass: &pass{arena: event.NewArena()}}}
		e, err := s.pass.arena.Restore(stored)
		if err != nil {
			t.Fatal(err)
		}
		var c record.Chunk
		c.AppendSealed(e)
		add(&c, e)
		events := s.restore(&queue.Batch{Data: c.Data, Records: c.Records, Parts: []queue.Part{{Source: new(record.Source), End: 2}}})
		last := events[1]
		if json := string(last.AppendJSON(nil)); json != `{"a":1}` || string(last.AppendStored(nil)) != stored || last.Record != 1 {
			t.Errorf("record %d is %s, stored as %s", last.Record, json, last.AppendStored(nil))
		}
	}
}
