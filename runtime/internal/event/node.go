package event

import (
	"hash/maphash"
	"math/bits"

	"github.com/wasmpipe/wasmpipe/abi"
)

const (
	// indexFrom is the number of members past which hashing beats scanning.
	indexFrom = 32
	// fewHoles are cheaper to copy along than to close.
	fewHoles = 4
)

type field struct {
	key   Key
	value Value
}

// node is the body of an array or object. Removing a member leaves a hole, a
// field with a missing value, so that removal takes constant time.
type node struct {
	fields []field
	// seen has every key, which settles most misses at once.
	seen       keyFilter
	generation uint64
	index      *keyIndex
	holes      int32
}

// keyIndex is an open-addressing table of positions in fields, plus one.
type keyIndex struct {
	seed  maphash.Seed
	slots []int32
}

func (n *node) get(key Key) Value {
	if i := n.find(key); i >= 0 {
		return n.fields[i].value
	}
	return Value{}
}

func (n *node) find(key Key) int {
	if !n.seen.mayHave(key) {
		return -1
	}
	return n.search(key)
}

func (n *node) search(key Key) int {
	if n.index != nil {
		return n.searchIndex(key)
	}
	for i := range n.fields {
		if f := &n.fields[i]; f.key.is(key) && f.value.kind != abi.Missing {
			return i
		}
	}
	return -1
}

func (n *node) searchIndex(key Key) int {
	slots := n.index.slots
	for at := maphash.String(n.index.seed, key.String()); ; at++ {
		i := int(slots[at&uint64(len(slots)-1)]) - 1
		if i < 0 || n.fields[i].key.is(key) && n.fields[i].value.kind != abi.Missing {
			return i
		}
	}
}

// indexField enters the field at i, taking over the slot of a removed namesake
// so that removing and setting one key again and again builds no chain.
func (n *node) indexField(i int) {
	slots, key := n.index.slots, n.fields[i].key
	key.id &^= verbatim
	for at := maphash.String(n.index.seed, key.String()); ; at++ {
		slot := &slots[at&uint64(len(slots)-1)]
		if *slot == 0 || n.fields[*slot-1].key.is(key) {
			*slot = int32(i + 1)
			return
		}
	}
}

func (n *node) buildIndex(a *Arena) {
	index := &a.indexes.take(1)[0]
	*index = keyIndex{a.seed, a.slots.take(2 << bits.Len(uint(cap(n.fields))))}
	clear(index.slots)
	n.index = index
	for i := range n.fields {
		n.indexField(i)
	}
}

// put sets a member of an object that a owns.
func (n *node) put(a *Arena, key Key, v Value) {
	if i := n.find(key); i >= 0 {
		n.fields[i].set(v)
		return
	}
	n.putNew(a, key, v)
}

func (f *field) set(v Value) {
	f.key.id &^= verbatim
	f.value = v
}

// putNew adds a member that the object does not have.
func (n *node) putNew(a *Arena, key Key, v Value) {
	if len(n.fields) == cap(n.fields) {
		n.grow(a)
	}
	n.add(key, v)
	n.seen = n.seen.with(key)
	if n.index != nil {
		n.indexField(len(n.fields) - 1)
	} else if len(n.fields) > indexFrom {
		n.buildIndex(a)
	}
}

func (n *node) push(a *Arena, item Value) {
	if len(n.fields) == cap(n.fields) {
		n.grow(a)
	}
	n.add(Key{}, item)
}

// add needs room. It stores part by part, since copying a field that was just put together stalls the processor.
func (n *node) add(key Key, v Value) {
	n.fields = n.fields[:len(n.fields)+1]
	f := &n.fields[len(n.fields)-1]
	f.key, f.value = key, v
}

func (n *node) grow(a *Arena) { n.moveTo(a, 2*(len(n.fields)-int(n.holes))+4) }

// moveTo copies the fields to new room of that size, closing any holes unless they are few and fit.
func (n *node) moveTo(a *Arena, size int) {
	room := a.fields.take(size)
	if int(n.holes) <= fewHoles && len(n.fields) < size {
		n.fields = room[:copy(room, n.fields)]
	} else {
		kept := room[:0]
		for i := range n.fields {
			if n.fields[i].value.kind != abi.Missing {
				kept = append(kept, n.fields[i])
			}
		}
		n.fields, n.holes = kept, 0
	}
	if n.index != nil {
		n.buildIndex(a)
	}
}

func (n *node) removeMember(i int) {
	n.fields[i].set(Value{})
	n.holes++
}

func (n *node) removeElement(i int) {
	n.fields = append(n.fields[:i], n.fields[i+1:]...)
}

// position turns an array index, which counts from the end if negative, into a position.
func (n *node) position(i int) (int, bool) {
	if i < 0 {
		i += len(n.fields)
	}
	return i, i >= 0 && i < len(n.fields)
}
