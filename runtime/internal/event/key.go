package event

import (
	"encoding/binary"
	"unsafe"

	"github.com/wasmpipe/wasmpipe/abi"
)

// Key is a member's name with its hash, which settles nearly every comparison.
// Making one ahead of time saves hashing the name at each use.
type Key struct {
	name *byte
	// id is the name's length, then its hash, then the verbatim bit.
	id uint64
}

// verbatim marks a field whose key and value still stand side by side as
// compact JSON in the text that they were parsed from, and so can be copied out.
const verbatim = 1

// NewKey returns the key of a name, which it aliases. findMembersVector makes the same id.
func NewKey(name string) Key {
	var mixed uint64
	if bytes := unsafe.Slice(unsafe.StringData(name), len(name)); len(bytes) >= 4 {
		mixed = uint64(binary.LittleEndian.Uint32(bytes))<<29 ^ uint64(binary.LittleEndian.Uint32(bytes[len(bytes)-4:]))
	} else if len(bytes) > 0 {
		mixed = uint64(bytes[0])<<16 | uint64(bytes[len(bytes)/2])<<8 | uint64(bytes[len(bytes)-1])
	}
	return Key{unsafe.StringData(name), uint64(len(name))<<32 | (mixed+uint64(len(name)))*0x9e3779b97f4a7c15>>32&^verbatim}
}

// String returns the name.
func (k Key) String() string { return unsafe.String(k.name, k.id>>32) }

// keyFilter is a Bloom filter of keys, with one bit of each key in either word.
type keyFilter struct{ first, second uint64 }

func (f keyFilter) mayHave(k Key) bool {
	return f.first>>(k.id>>26&63)&(f.second>>(k.id>>20&63))&1 != 0
}

func (f keyFilter) with(k Key) keyFilter {
	return keyFilter{f.first | 1<<(k.id>>26&63), f.second | 1<<(k.id>>20&63)}
}

// is needs other not to be marked verbatim.
func (k Key) is(other Key) bool {
	return k.id&^verbatim == other.id && (k.name == other.name || k.String() == other.String())
}

// The keys that the core uses for every event.
var (
	messageKey   = NewKey(KeyMessage)
	timestampKey = NewKey(KeyTimestamp)
	metadataKey  = NewKey(KeyMetadata)
	tagsKey      = NewKey(KeyTags)
	textKeys     = keyFilter{}.with(timestampKey).with(messageKey)
)

// Key returns the key of a path that is one top-level field with no rules of its own.
func (p Path) Key() (Key, bool) {
	if len(p) != 1 || p[0] != "" && p[0][0] == '@' {
		return Key{}, false
	}
	return NewKey(p[0]), true
}

// find returns the position of a top-level field, or -1.
func (e *Event) find(key Key) int {
	if !e.root.seen.mayHave(key) {
		return -1
	}
	return e.search(key)
}

// search looks first where the key was last found, since the events of a batch mostly have the same shape.
func (e *Event) search(key Key) int {
	fields, last := e.root.fields, &e.arena.lastFound[key.id>>14%uint64(len(e.arena.lastFound))]
	if i := int(*last); i < len(fields) && fields[i].key.is(key) && fields[i].value.kind != abi.Missing {
		return i
	}
	i := e.root.search(key)
	*last = uint8(i)
	return i
}

// GetKey is Get for a key from Path.Key.
func (e *Event) GetKey(key Key) Value {
	e.open()
	if i := e.find(key); i >= 0 {
		return e.root.fields[i].value
	}
	return Value{}
}

// SetKey is Set for a key from Path.Key and a value that is not missing.
func (e *Event) SetKey(key Key, v Value) {
	e.open()
	if e.root.generation != e.arena.generation {
		e.root = e.arena.copyOf(e.root, spareFields)
	}
	if e.root.seen.mayHave(key) {
		if i := e.search(key); i >= 0 {
			e.root.fields[i].set(v)
			return
		}
	}
	e.root.putNew(e.arena, key, v)
}

// SetNewKey is SetKey for an absent field. It reports false, and does nothing, if the field is there.
func (e *Event) SetNewKey(key Key, v Value) bool {
	e.open()
	if e.root.seen.mayHave(key) && e.search(key) >= 0 {
		return false
	}
	if e.root.generation != e.arena.generation {
		e.root = e.arena.copyOf(e.root, spareFields)
	}
	e.root.putNew(e.arena, key, v)
	return true
}

// RemoveKey is Remove for a key from Path.Key.
func (e *Event) RemoveKey(key Key) Value {
	e.open()
	i := e.find(key)
	if i < 0 {
		return Value{}
	}
	if old := e.root; old.generation != e.arena.generation {
		e.root = e.arena.copyOf(old, spareFields)
		if e.root.holes != old.holes {
			i = e.find(key)
		}
	}
	removed := e.root.fields[i].value
	e.root.removeMember(i)
	return removed
}
