package event

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/wasmpipe/wasmpipe/abi"
)

// constantNode is the body of a Constant. A Value that points to one is marked as plain.
type constantNode struct {
	node
	json string
}

// Constant is an object that the events of any arenas and goroutines can share. It costs nothing to
// build for each event, and is written out in one copy. An event that edits it gets a copy of its own.
type Constant struct{ body constantNode }

var parsingArenas = sync.Pool{New: func() any { return NewArena() }}

// NewConstant returns the constant that text, which must be valid UTF-8, spells.
func NewConstant(text string) (*Constant, error) {
	c := new(Constant)
	return c, c.parse(text)
}

func (c *Constant) parse(text string) error {
	a := parsingArenas.Get().(*Arena)
	defer parsingArenas.Put(a)
	defer a.Reset()
	object, ok := a.parse(text, MaxDepth-1)
	if !ok || object.kind != abi.Object {
		return errors.New("a constant must be a JSON object")
	}
	c.body = constantNode{object.node().detached(), string(object.AppendJSON(nil))}
	return nil
}

// detached returns a deep copy that refers to no arena and no text. It has no arena's generation, so it is frozen.
func (n *node) detached() node {
	copied := node{fields: slices.Clone(n.fields), seen: n.seen}
	if n.index != nil {
		copied.index = &keyIndex{n.index.seed, slices.Clone(n.index.slots)}
	}
	for i := range copied.fields {
		f := &copied.fields[i]
		f.key = NewKey(strings.Clone(f.key.String()))
		if f.value.IsContainer() {
			f.value = container(f.value.kind, new(f.value.node().detached()))
		} else {
			f.value = scalar(f.value.kind, strings.Clone(f.value.text()), f.value.plain)
		}
	}
	return copied
}

// Value returns the object.
func (c *Constant) Value() Value {
	v := container(abi.Object, &c.body.node)
	v.plain = true
	return v
}

// MarshalJSON returns the object's JSON.
func (c *Constant) MarshalJSON() ([]byte, error) { return []byte(c.body.json), nil }

// UnmarshalJSON is for a constant that nothing uses yet.
func (c *Constant) UnmarshalJSON(text []byte) error { return c.parse(string(text)) }
