package event

import (
	"hash/maphash"
	"math/rand/v2"
	"strconv"
	"time"
	"unsafe"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/timefmt"
)

const (
	blockBytes = 32 << 10
	// keptBlocks bounds what a slab holds on to after an unusually large batch.
	keptBlocks = 128
	// Runs of over half a block, such as a guest's edits, come from one large block while that has room.
	largeBlockBytes = 512 << 10
)

// slab hands out runs of T from blocks that it reuses. It does not clear them.
type slab[T any] struct {
	free   []T
	blocks [][]T
	next   int
	spent  int // bytes

	large, largeFree []T
}

func (s *slab[T]) take(n int) []T {
	if n > len(s.free) {
		return s.takeFromNewBlock(n)
	}
	run := s.free[:n:n]
	s.free = s.free[n:]
	return run
}

func (s *slab[T]) takeFromNewBlock(n int) []T {
	var zero T
	size := int(unsafe.Sizeof(zero))
	if n*size > blockBytes/2 {
		s.spent += n * size
		return s.takeLarge(n, largeBlockBytes/size)
	}
	if s.next == len(s.blocks) {
		s.blocks = append(s.blocks, make([]T, blockBytes/size))
	}
	block := s.blocks[s.next]
	s.free, s.next, s.spent = block[n:], s.next+1, s.spent+blockBytes
	return block[:n:n]
}

// takeLarge lets the large block grow with what a batch needs, up to most.
func (s *slab[T]) takeLarge(n, most int) []T {
	if size := 2 * (len(s.large) + n); n > len(s.largeFree) && len(s.large) < most && n <= most {
		s.large = make([]T, min(size, most))
		s.largeFree = s.large
	}
	if n > len(s.largeFree) {
		return make([]T, n)
	}
	run := s.largeFree[:n:n]
	s.largeFree = s.largeFree[n:]
	return run
}

func (s *slab[T]) reset() {
	s.largeFree = s.large
	if len(s.blocks) > keptBlocks {
		clear(s.blocks[keptBlocks:])
		s.blocks = s.blocks[:keptBlocks]
	}
	s.free, s.next, s.spent = nil, 0, 0
}

// Arena is the memory of one batch. Reset frees all of it at once.
type Arena struct {
	// Scratch is a buffer that anyone may overwrite, for text on its way to Copy.
	Scratch []byte

	bytes      slab[byte]
	fields     slab[field]
	nodes      slab[node]
	events     slab[Event]
	indexes    slab[keyIndex]
	slots      slab[int32]
	sealed     slab[sealedText]
	seed       maphash.Seed
	generation uint64
	// lastFound has, by a key's hash, the position at which an event last had it.
	lastFound [64]uint8
	// unsealed is the bytes spent on parsing sealed events.
	unsealed   int
	lastOrigin originText
	// Scratch space for the JSON parser.
	stack     []field
	unescaped []byte
	spans     [maxSpans]span
}

// NewArena returns an empty arena. Values that must last, such as options, go
// in one that is never reset.
func NewArena() *Arena {
	// A random start keeps the generations of different arenas apart.
	return &Arena{generation: rand.Uint64(), seed: maphash.MakeSeed()}
}

// Reset invalidates everything made in the arena.
func (a *Arena) Reset() {
	a.bytes.reset()
	a.fields.reset()
	a.nodes.reset()
	a.events.reset()
	a.indexes.reset()
	a.slots.reset()
	a.sealed.reset()
	a.unsealed = 0
	a.generation++
}

// Freeze makes every container so far immutable: a later edit copies it first.
func (a *Arena) Freeze() { a.generation++ }

// Used returns the bytes handed out since Reset, to the nearest block.
func (a *Arena) Used() int {
	return a.bytes.spent + a.fields.spent + a.nodes.spent + a.events.spent + a.slots.spent - a.unsealed
}

// Copy returns a copy of bytes that lives in the arena.
func (a *Arena) Copy(bytes []byte) string {
	room := a.bytes.take(len(bytes))
	copy(room, bytes)
	return View(room)
}

// Int returns a whole number.
func (a *Arena) Int(n int64) Value {
	var digits [20]byte
	return Number(a.Copy(strconv.AppendInt(digits[:0], n, 10)))
}

// Float returns a number spelled by abi.AppendFloat, or null if JSON cannot hold it.
func (a *Arena) Float(f float64) Value {
	var digits [32]byte
	spelling := abi.AppendFloat(digits[:0], f)
	if spelling[0] == 'n' {
		return Null()
	}
	return Number(a.Copy(spelling))
}

// Time returns t as events write it.
func (a *Arena) Time(t time.Time) Value {
	var text [40]byte
	return scalar(abi.String, a.Copy(timefmt.AppendTimestamp(text[:0], t)), true)
}

func (a *Arena) newNode(capacity int) *node {
	n := &a.nodes.take(1)[0]
	*n = node{fields: a.fields.take(capacity)[:0], generation: a.generation}
	return n
}

// own returns n if it may be changed in place, and otherwise a copy that may,
// with room for spare more fields.
func (a *Arena) own(n *node, spare int) *node {
	if n.generation == a.generation {
		return n
	}
	return a.copyOf(n, spare)
}

func (a *Arena) copyOf(n *node, spare int) *node {
	copied := &a.nodes.take(1)[0]
	*copied = *n
	copied.generation = a.generation
	copied.moveTo(a, len(n.fields)+spare)
	return copied
}

// Array returns an array of items.
func (a *Arena) Array(items ...Value) Value {
	n := a.newNode(len(items))
	for _, item := range items {
		n.push(a, item)
	}
	return container(abi.Array, n)
}

// Append returns array with item at its end. Use the result in place of array.
func (a *Arena) Append(array, item Value) Value {
	n := a.own(array.node(), 1)
	n.push(a, item)
	return container(abi.Array, n)
}

// Object returns an empty object.
func (a *Arena) Object() Value { return container(abi.Object, a.newNode(0)) }

// ObjectWithRoom returns an empty object that takes so many members before it must grow.
func (a *Arena) ObjectWithRoom(members int) Value { return container(abi.Object, a.newNode(members)) }

// Put returns object with a member set. Use the result in place of object.
func (a *Arena) Put(object Value, key string, member Value) Value {
	n := a.own(object.node(), 1)
	n.put(a, NewKey(key), member)
	return container(abi.Object, n)
}
