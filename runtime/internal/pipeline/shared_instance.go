package pipeline

import (
	"sync"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/meter"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// outOfTurn is the ticket of work that does not come from the queue, and so may go at any time.
const outOfTurn = ^uint64(0)

// sharedInstance is the one instance of a plugin that is not threadsafe. Workers take
// turns on it in queue order. A threadsafe plugin has a nil one, whose methods do nothing.
type sharedInstance struct {
	// instance and holding belong to whoever has the turn.
	instance plugin.Instance
	// holding is how many events' worth of state the plugin last said that it keeps.
	holding int

	mu         sync.Mutex
	changed    sync.Cond
	nextTicket uint64
	isInUse    bool
	// pools counts the worker pools that use the instance: two while a reload keeps it.
	pools int
}

func newSharedInstance() *sharedInstance {
	s := &sharedInstance{pools: 1}
	s.changed.L = &s.mu
	return s
}

// retain adds a pool to the instance's users. It reports false if the instance has been closed.
func (s *sharedInstance) retain() bool {
	if s == nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pools > 0 {
		s.pools++
	}
	return s.pools > 0
}

// release closes the instance when the last pool is done with it.
func (s *sharedInstance) release() {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pools--
	if s.pools == 0 && s.instance != nil {
		s.instance.Close()
	}
}

// startTurnsAt must be called while no worker runs.
func (s *sharedInstance) startTurnsAt(ticket uint64) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.nextTicket = ticket
}

// takeTurn waits for the instance. Every ticket must take and end its turn, even with no events.
func (s *sharedInstance) takeTurn(ticket uint64, waiting *meter.Timer) {
	if s == nil {
		return
	}
	waiting.Start()
	defer waiting.Stop()
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.isInUse || ticket != outOfTurn && ticket != s.nextTicket {
		s.changed.Wait()
	}
	s.isInUse = true
}

func (s *sharedInstance) endTurn(ticket uint64) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.isInUse = false
	if ticket != outOfTurn {
		s.nextTicket++
	}
	s.changed.Broadcast()
}
