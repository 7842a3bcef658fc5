package event

import "github.com/wasmpipe/wasmpipe/abi"

// Origin says where events came from. It appears under [@metadata][origin],
// less its empty fields, and must not change once an event refers to it.
type Origin struct {
	Host  string `json:"host,omitempty"`
	Path  string `json:"path,omitempty"`
	Peer  string `json:"peer,omitempty"`
	Topic string `json:"topic,omitempty"`
	// Partition counts only with a Topic.
	Partition int32 `json:"partition,omitempty"`
}

// SetOrigin records where the event came from. The offset counts only with a path or topic.
func (e *Event) SetOrigin(origin *Origin, offset int64) { e.origin, e.offset = origin, offset }

// Metadata returns the object under @metadata.
func (e *Event) Metadata() Value {
	e.open()
	a := e.arena
	if e.metadata == nil {
		e.metadata = a.newNode(1)
	}
	if e.origin != nil && *e.origin != (Origin{}) {
		e.metadata = a.Put(container(abi.Object, e.metadata), "origin", e.origin.value(a, e.offset)).node()
	}
	e.origin = nil
	return container(abi.Object, e.metadata)
}

func (o *Origin) hasOffset() bool { return o.Topic != "" || o.Path != "" }

// value has the offset last.
func (o *Origin) value(a *Arena, offset int64) Value {
	n := a.newNode(4)
	for _, part := range [...]struct{ key, text string }{{"host", o.Host}, {"path", o.Path}, {"peer", o.Peer}, {"topic", o.Topic}} {
		if part.text != "" {
			n.putNew(a, NewKey(part.key), String(part.text))
		}
	}
	if o.Topic != "" {
		n.putNew(a, NewKey("partition"), a.Int(int64(o.Partition)))
	}
	if o.hasOffset() {
		n.putNew(a, NewKey("offset"), a.Int(offset))
	}
	return container(abi.Object, n)
}
