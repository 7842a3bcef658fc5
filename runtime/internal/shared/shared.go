// Package shared is the table of resources that several users can have in common, such as
// modules, compiled patterns and connections. A resource is made when it is first asked for, and
// leaves the table when its last holder lets go. All of it is safe for concurrent use.
package shared

import (
	"slices"
	"sync"
)

// Table holds resources by key. Its zero value is empty.
type Table struct {
	// mu guards the entries, their counts, and the table's holders.
	mu      sync.Mutex
	entries map[any]*entry
}

type entry struct {
	key     any
	holders int

	// making is locked while the value is made, so that others wait for it without locking the table.
	making sync.Mutex
	isMade bool
	value  any
}

// Len returns how many resources are held.
func (t *Table) Len() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.entries)
}

// Holder is one user of a table. It counts once for a resource, however often it asks for it.
type Holder struct {
	table *Table
	held  map[any]bool
	order []*entry
}

// NewHolder returns a holder that holds nothing yet.
func (t *Table) NewHolder() *Holder { return &Holder{table: t, held: map[any]bool{}} }

// Get returns the resource for key, calling create if the table lacks it. The resource lasts at least until h is released.
// A failure is not remembered. Get takes a lock, so keep the result instead of asking for each event.
//
// The key must be comparable, and cover all that the resource is made from. Give each kind of resource a key type of its own.
func Get[V any](h *Holder, key any, create func() (V, error)) (value V, err error) {
	e := h.table.retain(key)
	isKept := false
	// Deferred, because create may panic.
	defer func() {
		if !isKept {
			h.table.release(e)
		}
	}()
	e.making.Lock()
	defer e.making.Unlock()
	if !e.isMade {
		if value, err = create(); err != nil {
			return value, err
		}
		e.value = value
		e.isMade = true
	}
	isKept = h.add(e)
	return e.value.(V), nil
}

// add reports false if h already holds e.
func (h *Holder) add(e *entry) bool {
	h.table.mu.Lock()
	defer h.table.mu.Unlock()
	if h.held[e.key] {
		return false
	}
	h.held[e.key] = true
	h.order = append(h.order, e)
	return true
}

// Holds reports whether h holds the resource for key.
func (h *Holder) Holds(key any) bool {
	h.table.mu.Lock()
	defer h.table.mu.Unlock()
	return h.held[key]
}

// Release lets go of all that h holds, newest first. A resource that no one else holds
// leaves the table, and is closed if it has a method Close(). The holder can be used again.
func (h *Holder) Release() {
	h.table.mu.Lock()
	entries := h.order
	h.order = nil
	clear(h.held)
	h.table.mu.Unlock()
	for _, e := range slices.Backward(entries) {
		h.table.release(e)
	}
}

func (t *Table) retain(key any) *entry {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.entries == nil {
		t.entries = map[any]*entry{}
	}
	e := t.entries[key]
	if e == nil {
		e = &entry{key: key}
		t.entries[key] = e
	}
	e.holders++
	return e
}

func (t *Table) release(e *entry) {
	t.mu.Lock()
	e.holders--
	isLast := e.holders == 0
	if isLast {
		delete(t.entries, e.key)
	}
	t.mu.Unlock()
	if !isLast {
		return
	}
	// Closing may wait for a peer, so the table is not locked meanwhile.
	if closer, ok := e.value.(interface{ Close() }); ok {
		closer.Close()
	}
}
