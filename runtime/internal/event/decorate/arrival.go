package decorate

import (
	"cmp"
	"net"
	"slices"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// Arrival is what an input does to a new event besides add_field and tags. A persisted queue stores it.
type Arrival struct {
	Fixed    *Fixed    `json:"fixed,omitempty"`
	Defaults []Default `json:"defaults,omitempty"`
	// ParsesMessage replaces a message of JSON with its members. Fields that the event has already win.
	ParsesMessage bool `json:"parses_message,omitempty"`
	// MessageTag is for events that come with a message, and RawTag for the others.
	MessageTag string `json:"message_tag,omitempty"`
	RawTag     string `json:"raw_tag,omitempty"`
}

// Fixed is a top-level field that only the input may give. What an event brings under that name gets an underscore before it.
type Fixed struct {
	Name  string          `json:"name"`
	Value *event.Constant `json:"value"`
}

func (f *Fixed) apply(e *event.Event) {
	key := event.NewKey(f.Name)
	if !e.SetNewKey(key, f.Value.Value()) {
		e.SetKey(event.NewKey("_"+f.Name), e.GetKey(key))
		e.SetKey(key, f.Value.Value())
	}
}

func (a *Arrival) isEmpty() bool { return a.Fixed == nil && a.hasNoRules() }

func (a *Arrival) hasNoRules() bool {
	return len(a.Defaults) == 0 && !a.ParsesMessage && a.MessageTag == "" && a.RawTag == ""
}

// Default gives a field a value unless it has one.
type Default struct {
	Field string `json:"field"`
	From  From   `json:"from,omitempty"`
	// Text is the value for FromText and FromNumber.
	Text string `json:"text,omitempty"`
	// Per, if above 0, divides an offset.
	Per int64 `json:"per,omitempty"`
	// IsLate puts it after add_field.
	IsLate bool `json:"late,omitempty"`
}

// From says where a Default's value comes from.
type From string

// The sources of values.
const (
	FromText      From = ""
	FromNumber    From = "number"
	FromHost      From = "host"
	FromPath      From = "path"
	FromPeerIP    From = "peer_ip"
	FromPeerPort  From = "peer_port"
	FromTopic     From = "topic"
	FromPartition From = "partition"
	FromOffset    From = "offset"
	FromMessage   From = "message"
	// FromRecord is the text that the event was parsed from.
	FromRecord From = "record"
)

// Delivery is how an event came.
type Delivery struct {
	Origin *event.Origin
	Offset int64
	Text   string
}

// With returns a copy of d, which may be nil, with more to do on arrival.
func (d *Decorations) With(more Arrival) *Decorations {
	if more.isEmpty() {
		return d
	}
	var copied Decorations
	if d != nil {
		copied = *d
	}
	a := &copied.Spec.Arrival
	a.Fixed = cmp.Or(more.Fixed, a.Fixed)
	a.Defaults = slices.Concat(a.Defaults, more.Defaults)
	a.ParsesMessage = a.ParsesMessage || more.ParsesMessage
	a.MessageTag = cmp.Or(more.MessageTag, a.MessageTag)
	a.RawTag = cmp.Or(more.RawTag, a.RawTag)
	copied.defaultPaths = slices.Concat(copied.defaultPaths, pathsOf(more.Defaults))
	return &copied
}

func pathsOf(defaults []Default) (paths []event.Path) {
	for _, d := range defaults {
		path, _ := event.AppendPath(nil, d.Field) // a malformed reference is one key
		paths = append(paths, path)
	}
	return paths
}

// ApplyToNew is Apply for an event that an input has just made.
func (d *Decorations) ApplyToNew(e *event.Event, delivery Delivery, now func() time.Time) error {
	a := &d.Spec.Arrival
	if a.Fixed != nil {
		a.Fixed.apply(e)
	}
	if a.hasNoRules() {
		return d.Apply(e, now)
	}
	message := e.Fields().Get(event.KeyMessage)
	if a.ParsesMessage && message.Kind() == abi.String {
		parseMessage(e, message.Text())
	}
	d.fill(e, delivery, message, false)
	err := d.Apply(e, now)
	d.fill(e, delivery, message, true)
	if tag := a.MessageTag; message.Exists() && tag != "" {
		e.Tag(tag)
	} else if !message.Exists() && a.RawTag != "" {
		e.Tag(a.RawTag)
	}
	return err
}

func parseMessage(e *event.Event, text string) {
	object, ok := e.Arena().ParseJSON(text)
	if !ok || object.Kind() != abi.Object {
		e.Tag(event.TagJSONFailure)
		return
	}
	e.Remove(event.Path{event.KeyMessage})
	for key, member := range object.All() {
		path := event.Path{key}
		// What cannot be set has a field of the sender's in its way, which wins.
		if own := e.Get(path); !own.Exists() {
			_ = e.Set(path, member)
		} else if own.Kind() == abi.Object && member.Kind() == abi.Object {
			for inner, v := range member.All() {
				_ = setDefault(e, event.Path{key, inner}, v)
			}
		}
	}
}

func setDefault(e *event.Event, path event.Path, v event.Value) error {
	if e.Get(path).Exists() {
		return nil
	}
	return e.Set(path, v)
}

func (d *Decorations) fill(e *event.Event, delivery Delivery, message event.Value, isLate bool) {
	for i, path := range d.defaultPaths {
		if field := &d.Spec.Arrival.Defaults[i]; field.IsLate == isLate {
			// An event whose own host is text has no room for [host][name], and keeps what it has.
			_ = setDefault(e, path, field.value(e.Arena(), delivery, message))
		}
	}
}

// value is missing if the event's origin has no such part.
func (d *Default) value(arena *event.Arena, delivery Delivery, message event.Value) event.Value {
	origin := delivery.Origin
	text := ""
	switch d.From {
	case FromText:
		return event.String(d.Text)
	case FromNumber:
		return event.Number(d.Text)
	case FromMessage:
		if message.Kind() == abi.String {
			return message
		}
	case FromRecord:
		text = delivery.Text
	case FromOffset:
		return arena.Int(delivery.Offset / max(d.Per, 1))
	case FromPartition:
		return arena.Int(int64(origin.Partition))
	case FromHost:
		text = origin.Host
	case FromPath:
		text = origin.Path
	case FromTopic:
		text = origin.Topic
	case FromPeerIP:
		text, _, _ = net.SplitHostPort(origin.Peer)
	case FromPeerPort:
		if _, port, _ := net.SplitHostPort(origin.Peer); event.IsNumber(port) {
			return event.Number(port)
		}
	}
	if text == "" {
		return event.Value{}
	}
	return event.String(text)
}
