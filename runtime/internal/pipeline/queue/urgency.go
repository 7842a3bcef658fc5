package queue

import (
	"slices"
	"sync"
	"sync/atomic"
)

// Urgency counts those who cannot go on until the events under way are finished. While there
// is one, the batches of its queues leave without their delay. It is safe for concurrent use.
type Urgency struct {
	waiters atomic.Int32

	mu     sync.Mutex
	queues []*Memory
}

// Begin adds a waiter, until end is called.
func (u *Urgency) Begin() (end func()) {
	if u.waiters.Add(1) == 1 {
		u.mu.Lock()
		defer u.mu.Unlock()
		for _, q := range u.queues {
			q.wakeOne()
		}
	}
	return func() { u.waiters.Add(-1) }
}

func (u *Urgency) isSet() bool { return u.waiters.Load() > 0 }

func (u *Urgency) add(q *Memory) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.queues = append(u.queues, q)
}

func (u *Urgency) remove(q *Memory) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.queues = slices.DeleteFunc(u.queues, func(other *Memory) bool { return other == q })
}
