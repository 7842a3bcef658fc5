package plugin

import (
	"fmt"
	"strings"
	"sync"
	"testing"
)

func TestTagCountsAreExactAndBounded(t *testing.T) {
	var counts TagCounts
	counts.Add(strings.Repeat("_", maxCountedTagBytes+1), 1)
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() {
			var c Call
			c.NoteTag("plain", 1)
			for i := range 4 * maxCountedTags {
				c.NoteTag(fmt.Sprint("_", i/2), 3)
			}
			c.CountTags(&counts)
		})
	}
	workers.Wait()
	counts.Add("_one_too_many", 1)
	if len(counts.All()) != maxCountedTags {
		t.Errorf("%d tags are counted", len(counts.All()))
	}
	for i, count := range counts.All() {
		if count.Tag != fmt.Sprint("_", i) || count.Events.Load() != 4*2*3 {
			t.Errorf("%s has %d events", count.Tag, count.Events.Load())
		}
	}
}
