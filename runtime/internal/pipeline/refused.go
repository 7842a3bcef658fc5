package pipeline

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/queue"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

const (
	// refusedStoreTime bounds the storing of what inputs held when a stop gave up, since any number of connections may each hold a chunk.
	refusedStoreTime = 400 * time.Millisecond
	// refusedPageEvents is how many of those events are stored between looks at the clock.
	refusedPageEvents = 4096
)

var errNoTime = errors.New("the stop ran out of time")

// refusedChunks is the state of storeRefused, which takes one chunk at a time.
type refusedChunks struct {
	mu       sync.Mutex
	deadline time.Time
	// failure, once set, is why nothing more can be stored.
	failure error
	pass    *pass
}

// storeRefused dead-letters records that the queue refused because the stop has given up, as far as time and room allow.
func (p *Pipeline) storeRefused(c *record.Chunk, records []record.Record) {
	r := &p.refused
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pass == nil {
		r.pass = newPass(p.pool.Load(), 0)
		r.deadline = time.Now().Add(refusedStoreTime)
	}
	received := cmp.Or(c.Received, p.env.Now())
	for page := range slices.Chunk(records, refusedPageEvents) {
		if r.failure == nil && time.Now().After(r.deadline) {
			r.failure = errNoTime
		}
		if r.failure != nil {
			p.noteLost(len(page), r.failure)
			continue
		}
		batch := queue.Batch{Data: c.Data, Records: page, Parts: []queue.Part{{Source: c.Source, Received: received, End: len(page)}}}
		r.pass.leaveUnfinished(nil, r.pass.decode(&batch))
		lost, err := p.store(r.pass.takeLetters(), p.writeFitting)
		r.pass.reset()
		r.failure = err
		p.noteLost(len(lost), err)
	}
}
