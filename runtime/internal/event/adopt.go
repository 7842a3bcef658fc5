package event

import (
	"errors"

	"github.com/wasmpipe/wasmpipe/abi"
)

// NewJSON returns the event that text, which it aliases, spells. Text that is
// not a JSON object becomes the message of an event tagged as such. The
// timestamp, made by Arena.Time, is used if the object has no readable one.
func (a *Arena) NewJSON(text string, timestamp Value) *Event {
	object, ok := a.parse(text, MaxDepth)
	if !ok || object.kind != abi.Object {
		e := a.NewText(text, timestamp)
		e.Tag(TagJSONFailure)
		return e
	}
	e := a.adopt(object)
	e.settleTags()
	if given := e.root.get(timestampKey); given.kind == abi.Missing {
		e.root.putNew(a, timestampKey, timestamp)
	} else {
		e.settleTimestamp(given, timestamp)
	}
	return e
}

// adopt makes an event of an object that nothing else refers to.
func (a *Arena) adopt(object Value) *Event {
	e := a.newEvent(object.node())
	if i := e.root.find(metadataKey); i >= 0 {
		metadata := e.root.fields[i].value
		e.root.removeMember(i)
		e.mergeMetadata(metadata)
	}
	return e
}

// Merge sets each member of a freshly parsed object on the event, reading keys
// as field references where they are well formed. A member that cannot be put
// where its key leads is kept under the key as it is.
func (e *Event) Merge(object Value, now Value) {
	e.Reserve(object.Len())
	var keys [8]string
	// bracketedTimes are under keys such as [@timestamp].
	var bracketedTimes []Value
	for key, member := range object.All() {
		path, _ := AppendPath(keys[:0], key)
		switch {
		case len(path) == 1 && path[0] == KeyTimestamp:
			if key != KeyTimestamp {
				bracketedTimes = append(bracketedTimes, member)
			}
		case len(path) == 1 && path[0] == KeyMetadata:
			e.mergeMetadata(member)
		case len(path) == 1:
			e.put(path[0], member)
		case e.setSpecial(path, member) != nil:
			e.put(key, member)
		}
	}
	e.settleTags()
	if given := object.Get(KeyTimestamp); given.kind != abi.Missing {
		e.settleTimestamp(given, now)
	}
	for _, given := range bracketedTimes {
		e.settleTimestamp(given, now)
	}
}

// Replace makes a frozen object the event's fields. The event keeps its metadata, and
// its timestamp unless the object has one. After an error it is unchanged.
func (e *Event) Replace(object Value) error {
	e.open()
	if object.kind != abi.Object {
		return errors.New("only a map can replace the event")
	}
	timestamp := e.root.get(timestampKey)
	if given := object.Get(KeyTimestamp); given.Exists() {
		var ok bool
		if timestamp, ok = e.arena.canonicalTime(given); !ok {
			return errors.New("cannot set [@timestamp]: it must be an ISO 8601 time")
		}
	}
	e.root = e.arena.own(object.node(), spareFields)
	if timestamp.Exists() {
		e.SetKey(timestampKey, timestamp)
	}
	if metadata := e.RemoveKey(metadataKey); metadata.Exists() {
		e.mergeMetadata(metadata)
	}
	return nil
}

func (e *Event) mergeMetadata(metadata Value) {
	if metadata.kind != abi.Object {
		e.put("_"+KeyMetadata, metadata)
		return
	}
	for key, member := range metadata.All() {
		e.metadata = e.arena.Put(e.Metadata(), key, member).node()
	}
}

func (e *Event) settleTimestamp(given, fallback Value) {
	canonical, ok := e.arena.canonicalTime(given)
	if !ok {
		canonical = fallback
	}
	e.SetKey(timestampKey, canonical)
	if !ok && given.Exists() {
		e.put("_"+KeyTimestamp, given)
		e.Tag(TagTimestampFailure)
	}
}

func (e *Event) settleTags() {
	if tags := e.root.get(tagsKey); !isTagList(tags) {
		e.put("_"+KeyTags, tags)
		e.SetKey(tagsKey, e.arena.Array(String(TagTagsFailure)))
	}
}
