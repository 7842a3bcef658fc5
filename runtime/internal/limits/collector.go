package limits

import (
	"runtime/debug"
	"sync"
)

// eagerGCPercent costs little where the heap is mostly large buffers, which hold no pointers to follow.
const eagerGCPercent = 10

// eagerness is shared by the whole process, as the collector is.
var eagerness struct {
	mu      sync.Mutex
	callers int
	// usual is the percentage to go back to.
	usual int
}

// CollectEagerly has garbage collected at a tenth of the live heap, until every caller has
// called its undo, once. A GOGC that is lower already, or off, stays as it is.
func CollectEagerly() (undo func()) {
	e := &eagerness
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.callers == 0 {
		e.usual = debug.SetGCPercent(eagerGCPercent)
		if e.usual < eagerGCPercent {
			debug.SetGCPercent(e.usual)
		}
	}
	e.callers++
	return func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.callers--
		if e.callers == 0 {
			debug.SetGCPercent(e.usual)
		}
	}
}
