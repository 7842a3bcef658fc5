package service

import (
	"errors"
	"math"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/cache"
)

const (
	// cacheShare is the part of the budget that one cache may fill.
	cacheShare       = 2 * cache.MaxCaches
	maxCacheNameSize = 64
	// keysPerLock is few enough that no worker waits long for another.
	keysPerLock = 128
)

func openCache(s *Session, r request) error {
	name := r.text()
	entries := int(min(r.int(), math.MaxInt32))
	if len(name) > maxCacheNameSize {
		return refused(errors.New("a cache's name is at most 64 bytes long"))
	}
	c, err := s.plugin.Caches.Open(name, entries, s.plugin.Budget/cacheShare)
	if err == nil {
		s.reply.Handle(s.keep(c, 0))
	}
	return refused(err)
}

func getCached(s *Session, r request) error {
	c := lookupAs[*cache.Cache](s, r.next(), "a cache")
	keys := r.array()
	someKeys := func(yield func([]byte) bool) {
		for n := 0; n < keysPerLock && keys.more(); n++ {
			if !yield(keys.nextOf(abi.String, "a key").Data) {
				return
			}
		}
	}
	now := s.plugin.Now().UnixNano()
	var room [keysPerLock]string
	for keys.more() {
		for _, encoded := range c.Get(room[:0], someKeys, now) {
			if encoded == "" {
				s.reply.Value(abi.Value{})
			}
			s.reply = append(s.reply, encoded...)
			s.spend(editWork + len(encoded))
			s.checkReply()
		}
	}
	return nil
}

func putCached(s *Session, r request) error {
	c := lookupAs[*cache.Cache](s, r.next(), "a cache")
	expires := int64(math.MaxInt64)
	if lifetime, now := r.int(), s.plugin.Now().UnixNano(); lifetime > 0 && now+lifetime > now {
		expires = now + lifetime
	}
	for entries := r.array(); entries.more(); {
		key := entries.nextOf(abi.String, "a key").Data
		encoded := entries
		size := abi.HeaderSize + len(entries.next().Data)
		c.Put(key, encoded[:size], expires)
		s.spend(editWork + size)
	}
	return nil
}
