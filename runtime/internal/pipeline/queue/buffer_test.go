package queue

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

func TestAMemoryBufferOverflowsOnlyOnceItsSendersAreBusy(t *testing.T) {
	for _, refuses := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			b := NewMemoryBuffer(BufferLimits{MaxBytes: 4, BatchEvents: 100, BatchBytes: 100, BatchDelay: time.Hour, Senders: 1}, time.Now, new(Urgency))
			overflow := 0
			whenFull := WhenFull{Refuse: true}
			if !refuses {
				whenFull = WhenFull{Dropped: func(events int) { overflow += events }}
			}
			offer := func(text string) {
				c := chunkOf(text)
				c.Source = new(record.Source)
				c.Done = func(error) {}
				overflow += 1 - b.Offer(t.Context(), c, whenFull)
			}
			var taken *Batch
			go func() { taken, _, _ = b.Batches().Take(never) }()
			offer("first")
			synctest.Wait()
			offer("second")
			if overflow != 0 {
				t.Errorf("refuses = %v: it overflowed beside an idle sender", refuses)
			}
			synctest.Wait()
			offer("third")
			if overflow != 1 || taken == nil || string(taken.Data) != "first" {
				t.Errorf("refuses = %v: %d overflowed, and the sender has %+v", refuses, overflow, taken)
			}
		})
	}
}
