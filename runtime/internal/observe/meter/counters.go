package meter

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"strings"
	"sync"
)

const maxCounters, maxNameBytes = 100, 64

// Counters are a bounded set of counts by name. They are safe for concurrent use.
type Counters struct {
	mu     sync.Mutex
	counts map[string]*int64
}

// Add keeps no reference to name.
func (c *Counters) Add(name string, amount int64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	count := c.counts[name]
	switch {
	case amount < 0:
		return errors.New("a counter cannot go down")
	case count != nil:
	case name == "" || len(name) > maxNameBytes || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") != "":
		return fmt.Errorf("a counter's name must be 1 to %d lower-case letters, digits and _", maxNameBytes)
	case len(c.counts) == maxCounters:
		return fmt.Errorf("a plugin can have at most %d counters", maxCounters)
	default:
		grown := map[string]*int64{strings.Clone(name): new(int64)}
		maps.Copy(grown, c.counts)
		c.counts, count = grown, grown[name]
	}
	*count += min(amount, math.MaxInt64-*count)
	return nil
}

// Values returns a copy of the counts.
func (c *Counters) Values() map[string]int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	values := map[string]int64{}
	for name, count := range c.counts {
		values[name] = *count
	}
	return values
}
