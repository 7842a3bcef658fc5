package event

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/text/timefmt"
)

// Fields with a meaning of their own.
const (
	KeyMessage   = "message"
	KeyTimestamp = "@timestamp"
	KeyMetadata  = "@metadata"
	KeyTags      = "tags"
)

// spareFields is the room left for new fields when an event is copied.
const spareFields = 3

var errTooDeep = fmt.Errorf("it would nest deeper than %d", MaxDepth)

// Event is a JSON object with metadata that is never written out.
type Event struct {
	arena *Arena
	// root is nil while the event is still its sealed text.
	root     *node
	metadata *node
	sealed   *sealedText
	// origin and offset move into metadata when that is first used.
	origin *Origin
	offset int64

	// The pipeline keeps these three, and an emitted event shares them with its parent.
	// Record is the event's place in its batch, and Order its place among the events of the switch that it is in.
	Record, Order int32
	// Routes stands for the outputs inside switches that the event is bound for.
	Routes int32
	// Dropped says that the event goes no further.
	Dropped bool
}

// New returns an event that has only a timestamp, made by Arena.Time.
func (a *Arena) New(timestamp Value) *Event {
	e := a.newEvent(a.newNode(1 + spareFields))
	e.root.putNew(a, timestampKey, timestamp)
	return e
}

// NewText returns an event whose message aliases text.
func (a *Arena) NewText(text string, timestamp Value) *Event {
	root := a.newNode(2)
	root.add(timestampKey, timestamp)
	root.add(messageKey, String(text))
	root.seen = textKeys
	return a.newEvent(root)
}

func (a *Arena) newEvent(root *node) *Event {
	e := &a.events.take(1)[0]
	*e = Event{arena: a, root: root}
	return e
}

// Clone returns an independent copy, in constant time.
func (e *Event) Clone() *Event {
	e.arena.Freeze()
	clone := &e.arena.events.take(1)[0]
	*clone = *e
	return clone
}

// Arena returns the arena that the event lives in.
func (e *Event) Arena() *Arena { return e.arena }

// Fields returns the event as an object, less its metadata.
func (e *Event) Fields() Value {
	e.open()
	return container(abi.Object, e.root)
}

// Get returns the value at path, or a missing one. Before storing a container
// that it returned in a second place, call Arena.Freeze.
func (e *Event) Get(path Path) Value {
	e.open()
	switch {
	case len(path) == 0:
		return e.Fields()
	case path[0] == KeyMetadata:
		return e.Metadata().At(path[1:])
	case len(path) == 1:
		return e.GetKey(NewKey(path[0]))
	}
	return e.Fields().At(path)
}

// Set puts v at path, creating objects on the way. The keys of path must last
// as long as the event. Setting a missing value does nothing, and so does a
// call that fails.
func (e *Event) Set(path Path, v Value) error {
	if v.kind == abi.Missing {
		return nil
	}
	if len(path) == 1 && (path[0] == "" || path[0][0] != '@') {
		e.put(path[0], v)
		return nil
	}
	if err := e.setSpecial(path, v); err != nil {
		return fmt.Errorf("cannot set %s: %w", path, err)
	}
	return nil
}

func (e *Event) put(name string, v Value) { e.SetKey(NewKey(name), v) }

func (e *Event) setSpecial(path Path, v Value) error {
	e.open()
	if len(path) == 0 {
		return errors.New("the whole event cannot be replaced")
	}
	if len(path) > 1 && !fits(v, len(path)) {
		return errTooDeep
	}
	top, rest := &e.root, path
	switch path[0] {
	case KeyTimestamp:
		var ok bool
		if v, ok = e.arena.canonicalTime(v); !ok || len(path) > 1 {
			return errors.New("it must be an ISO 8601 time")
		}
		e.SetKey(timestampKey, v)
		return nil
	case KeyMetadata:
		e.Metadata()
		top, rest = &e.metadata, path[1:]
	}
	changed, ok := e.arena.with(container(abi.Object, *top), rest, v)
	if !ok || changed.kind != abi.Object {
		return errors.New("a value on the way is not an object")
	}
	*top = changed.node()
	return nil
}

// SetTime puts t at path, as events write times.
func (e *Event) SetTime(path Path, t time.Time) error {
	if len(path) == 1 && path[0] == KeyTimestamp {
		e.SetKey(timestampKey, e.arena.Time(t))
		return nil
	}
	return e.Set(path, e.arena.Time(t))
}

// Reserve makes room for n more top-level fields, to save copying as they are set.
func (e *Event) Reserve(n int) {
	e.open()
	e.root = e.arena.own(e.root, n)
}

// Add sets an absent or null field, and otherwise makes it an array that ends in v.
func (e *Event) Add(path Path, v Value) error {
	switch old := e.Get(path); {
	case v.kind == abi.Missing || !old.Exists():
		return e.Set(path, v)
	case old.kind != abi.Array:
		return e.Set(path, e.arena.Array(old, v))
	case v.IsContainer() && !fits(v, len(path)+1):
		return fmt.Errorf("cannot add to %s: %w", path, errTooDeep)
	case old.node().generation == e.arena.generation:
		// An owned array has only owned parents, so there is nothing to copy or measure.
		old.node().push(e.arena, v)
		return nil
	default:
		return e.Set(path, e.arena.Append(old, v))
	}
}

// fits reports whether v may go inside that many containers.
func fits(v Value, parents int) bool {
	_, depth := v.Measure(math.MaxInt)
	return parents+depth <= MaxDepth
}

// Remove deletes the field at path and returns what it held.
func (e *Event) Remove(path Path) Value {
	if len(path) == 0 {
		return Value{}
	}
	if key, ok := path.Key(); ok {
		return e.RemoveKey(key)
	}
	old := e.Get(path)
	switch {
	case old.kind == abi.Missing:
	case path[0] != KeyMetadata:
		e.root = e.arena.without(e.Fields(), path).node()
	case len(path) == 1:
		e.metadata = e.arena.newNode(0)
	default:
		e.metadata = e.arena.without(e.Metadata(), path[1:]).node()
	}
	return old
}

// Rename moves a field. If the move fails, the value stays where it was.
func (e *Event) Rename(from, to Path) error {
	if e.cannotFailToMove(from, to) {
		return e.Set(to, e.Remove(from))
	}
	before := *e
	e.arena.Freeze()
	err := e.Set(to, e.Remove(from))
	if err != nil {
		*e = before
	}
	return err
}

// cannotFailToMove spares most renames a snapshot, which costs a copy of every object on their way.
func (e *Event) cannotFailToMove(from, to Path) bool {
	if len(to) == 0 || to[0] == KeyTimestamp {
		return false
	}
	if len(to) == 1 {
		return to[0] != KeyMetadata
	}
	parent := e.Get(to[:1])
	for _, key := range to[1:] {
		if parent.Exists() && parent.kind != abi.Object {
			return false
		}
		parent = parent.Get(key)
	}
	return fits(e.Get(from), len(to))
}

// Time returns the event's timestamp, if it has one.
func (e *Event) Time() (time.Time, bool) {
	e.open()
	return timefmt.ParseISO8601(e.root.get(timestampKey).Text(), time.UTC)
}

func (a *Arena) canonicalTime(v Value) (Value, bool) {
	if v.kind != abi.String {
		return v, false
	}
	if timefmt.IsCanonical(v.text()) {
		return v, true
	}
	t, ok := timefmt.ParseISO8601(v.text(), time.UTC)
	if !ok {
		return v, false
	}
	return a.Time(t), true
}
