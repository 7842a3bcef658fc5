// Package recent is a map of bounded size, for filters that remember what they have seen.
package recent

import (
	"hash/maphash"
	"sync"
)

// MaxEntries is about as many as fit in the default memory limit.
const MaxEntries = 1_000_000

// Key stands for text of any length, so that an entry's size is fixed.
type Key [2]uint64

var seeds = sync.OnceValue(func() [2]maphash.Seed { return [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()} })

// KeyOf hashes text to 128 bits, with seeds that a sender cannot know.
func KeyOf(text []byte) Key {
	s := seeds()
	return Key{maphash.Bytes(s[0], text), maphash.Bytes(s[1], text)}
}

// Map forgets the entry that was used longest ago when it is full.
type Map[V any] struct {
	limit  int
	places map[Key]int32
	// entries is a ring in order of use, whose first is only the join between the newest and the oldest.
	entries []entry[V]
}

type entry[V any] struct {
	key          Key
	value        V
	older, newer int32
}

// New returns a map of at most limit entries, which is 1 or more.
func New[V any](limit int) *Map[V] {
	return &Map[V]{limit: limit, places: map[Key]int32{}, entries: make([]entry[V], 1)}
}

// Len returns the number of entries.
func (m *Map[V]) Len() int { return len(m.places) }

// Use returns a key's value, valid until the next call, and whether it had one. A new one is zero.
func (m *Map[V]) Use(key Key) (value *V, isKnown bool) {
	at, isKnown := m.places[key]
	switch {
	case isKnown:
		m.unlink(at)
	case len(m.places) < m.limit:
		at, m.entries = int32(len(m.entries)), append(m.entries, entry[V]{key: key})
		m.places[key] = at
	default:
		at = m.entries[0].newer
		m.unlink(at)
		delete(m.places, m.entries[at].key)
		m.entries[at], m.places[key] = entry[V]{key: key}, at
	}
	newest := m.entries[0].older
	m.entries[at].older, m.entries[at].newer, m.entries[newest].newer, m.entries[0].older = newest, 0, at, at
	return &m.entries[at].value, isKnown
}

func (m *Map[V]) unlink(at int32) {
	e := &m.entries[at]
	m.entries[e.older].newer, m.entries[e.newer].older = e.newer, e.older
}
