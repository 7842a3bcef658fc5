// Package cache holds what the workers of one block remember together, within bounds.
// All of it is safe for concurrent use.
package cache

import (
	"fmt"
	"iter"
	"sync"
)

const (
	// MaxCaches is how many caches a Set may have.
	MaxCaches = 4
	// entryOverhead is about what an entry takes besides its key and value.
	entryOverhead = 128
)

// Set is the caches of one block. Its zero value is empty.
type Set struct {
	mu     sync.Mutex
	byName map[string]*Cache
}

// Open returns the cache of a name. The bounds count only if there is none yet.
func (s *Set) Open(name string, maxEntries, maxBytes int) (*Cache, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.byName[name]; c != nil {
		return c, nil
	}
	if len(s.byName) == MaxCaches {
		return nil, fmt.Errorf("a plugin may have %d caches", MaxCaches)
	}
	c := &Cache{maxEntries: maxEntries, maxBytes: maxBytes, entries: map[string]*entry{}}
	c.ring.older = &c.ring
	c.ring.newer = &c.ring
	if s.byName == nil {
		s.byName = map[string]*Cache{}
	}
	s.byName[name] = c
	return c, nil
}

// Cache forgets the entries that were used longest ago when it is full.
type Cache struct {
	maxEntries, maxBytes int

	mu      sync.Mutex
	entries map[string]*entry
	bytes   int
	// ring joins the newest entry, which is older than it, to the oldest.
	ring entry
}

type entry struct {
	key, value   string
	expires      int64
	older, newer *entry
}

func (e *entry) size() int { return len(e.key) + len(e.value) + entryOverhead }

// Get appends to values the value of each key, or "" if it has none that lasts beyond now.
// It locks once for all keys, so keys must not use the cache.
func (c *Cache) Get(values []string, keys iter.Seq[[]byte], now int64) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key := range keys {
		e := c.entries[string(key)]
		if e == nil || e.expires <= now {
			values = append(values, "")
			continue
		}
		e.unlink()
		c.link(e)
		values = append(values, e.value)
	}
	return values
}

// Put keeps a copy of a value until expires. One that is too large for the cache only removes the old value.
func (c *Cache) Put(key, value []byte, expires int64) {
	both := string(key) + string(value)
	e := &entry{key: both[:len(key)], value: both[len(key):], expires: expires}
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.entries[e.key]; old != nil {
		c.remove(old)
	}
	if e.size() > c.maxBytes || c.maxEntries <= 0 {
		return
	}
	for len(c.entries) >= c.maxEntries || c.bytes+e.size() > c.maxBytes {
		c.remove(c.ring.newer)
	}
	c.entries[e.key] = e
	c.bytes += e.size()
	c.link(e)
}

func (c *Cache) remove(e *entry) {
	e.unlink()
	delete(c.entries, e.key)
	c.bytes -= e.size()
}

func (c *Cache) link(e *entry) {
	e.older = c.ring.older
	e.newer = &c.ring
	e.older.newer = e
	c.ring.older = e
}

func (e *entry) unlink() {
	e.older.newer = e.newer
	e.newer.older = e.older
}
