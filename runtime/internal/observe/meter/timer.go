// Package meter measures time spent.
package meter

import (
	"sync"
	"time"
)

// Timer adds up intervals, which may overlap. Unfinished ones count too, so
// that something stuck shows while it is stuck. It is safe for concurrent use.
type Timer struct {
	mu    sync.Mutex
	epoch time.Time
	// total is the sum of all ends less the sum of all starts, since epoch.
	total   time.Duration
	running int
}

// Start begins an interval.
func (t *Timer) Start() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.epoch.IsZero() {
		t.epoch = time.Now()
	}
	t.total -= time.Since(t.epoch)
	t.running++
}

// Stop ends an interval.
func (t *Timer) Stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.total += time.Since(t.epoch)
	t.running--
}

// Total returns the time so far.
func (t *Timer) Total() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.running == 0 {
		return t.total
	}
	return t.total + time.Duration(t.running)*time.Since(t.epoch)
}
