package sdk

import (
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
)

// Cache is kept by the host for one block. Its workers share it, so using one leaves a plugin threadsafe.
type Cache struct{ handle uint32 }

// OpenCache returns the block's cache of a name, which forgets what was used longest ago
// beyond so many entries, or an eighth of the memory limit. Call it while configuring.
func OpenCache(name string, entries int) (Cache, error) {
	r := newRequest()
	r.String(name)
	r.Int(int64(entries))
	reply, err := call(abi.ServiceCacheOpen)
	if err != nil {
		return Cache{}, err
	}
	return Cache{reply.handle()}, nil
}

// Get appends each key's value, or a Missing one, to values. They last until the next Get or Records.Lookup.
func (c Cache) Get(values []Value, keys [][]byte) []Value {
	r := newRequest()
	r.Handle(c.handle)
	appendTexts(r, keys)
	for reply := mustCallWith(abi.ServiceCacheGet, receiveLatest); len(reply) > 0; {
		values = append(values, reply.next())
	}
	return values
}

// Put gives each key the value at its place, for a lifetime, or without end if that is 0.
func (c Cache) Put(keys [][]byte, values []Value, lifetime time.Duration) {
	r := newRequest()
	r.Handle(c.handle)
	r.Int(int64(lifetime))
	entries := r.Begin(abi.Array)
	for i, key := range keys {
		r.Value(Text(key))
		r.Value(values[i])
	}
	r.End(entries)
	mustCall(abi.ServiceCachePut)
}
