package event

import (
	"hash/maphash"
	"math/bits"

	"github.com/wasmpipe/wasmpipe/abi"
)

// indexFrom is the number of members past which hashing beats scanning.
const indexFrom = 32

type field struct {
	key   string
	value Value
}

// node is the body of an array or object. Removing a member leaves a hole, a
// field with a missing value, so that removal takes constant time.
type node struct {
	fields []field
	// seen has the keyBit of every key, which settles most misses at once.
	seen       uint64
	generation uint64
	index      *keyIndex
	holes      int32
}

// keyIndex is an open-addressing table of positions in fields, plus one.
type keyIndex struct {
	seed  maphash.Seed
	slots []int32
}

func keyBit(key string) uint64 {
	if key == "" {
		return 1
	}
	return 1 << ((uint(len(key))*11 + uint(key[0])*3 + uint(key[len(key)-1])) & 63)
}

func (n *node) get(key string) Value {
	if i := n.find(key); i >= 0 {
		return n.fields[i].value
	}
	return Value{}
}

func (n *node) find(key string) int {
	if n.seen&keyBit(key) == 0 {
		return -1
	}
	if n.index != nil {
		return n.findIndexed(key)
	}
	for i := range n.fields {
		if f := &n.fields[i]; len(f.key) == len(key) && (key == "" || f.key[0] == key[0]) &&
			f.key == key && f.value.kind != abi.Missing {
			return i
		}
	}
	return -1
}

func (n *node) findIndexed(key string) int {
	slots := n.index.slots
	for at := maphash.String(n.index.seed, key); ; at++ {
		i := int(slots[at&uint64(len(slots)-1)]) - 1
		if i < 0 || n.fields[i].key == key && n.fields[i].value.kind != abi.Missing {
			return i
		}
	}
}

// indexField enters the field at i, taking over the slot of a removed namesake
// so that removing and setting one key again and again builds no chain.
func (n *node) indexField(i int) {
	slots, key := n.index.slots, n.fields[i].key
	for at := maphash.String(n.index.seed, key); ; at++ {
		slot := &slots[at&uint64(len(slots)-1)]
		if *slot == 0 || n.fields[*slot-1].key == key {
			*slot = int32(i + 1)
			return
		}
	}
}

func (n *node) buildIndex() {
	n.index = &keyIndex{maphash.MakeSeed(), make([]int32, 2<<bits.Len(uint(cap(n.fields))))}
	for i := range n.fields {
		n.indexField(i)
	}
}

// put sets a member of an object that a owns.
func (n *node) put(a *Arena, key string, v Value) {
	if i := n.find(key); i >= 0 {
		n.fields[i].value = v
		return
	}
	n.putNew(a, key, v)
}

// putNew adds a member that the object does not have.
func (n *node) putNew(a *Arena, key string, v Value) {
	n.push(a, key, v)
	n.seen |= keyBit(key)
	if n.index != nil {
		n.indexField(len(n.fields) - 1)
	} else if len(n.fields) > indexFrom {
		n.buildIndex()
	}
}

func (n *node) push(a *Arena, key string, v Value) {
	if len(n.fields) == cap(n.fields) {
		n.moveTo(a.fields.take(2*(len(n.fields)-int(n.holes)) + 4))
	}
	n.fields = append(n.fields, field{key, v})
}

// moveTo copies the fields into room, closing any holes.
func (n *node) moveTo(room []field) {
	if n.holes == 0 {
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
		n.buildIndex()
	}
}

func (n *node) removeMember(i int) {
	n.fields[i].value = Value{}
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
