package event

import "github.com/wasmpipe/wasmpipe/abi"

// Tags that the core gives to events.
const (
	TagJSONFailure      = "_jsonparsefailure"
	TagTimestampFailure = "_timestampparsefailure"
	TagTagsFailure      = "_tagsparsefailure"
	TagTruncated        = "_truncated"
	TagPluginFailure    = "_wasmfailure"
)

// HasTag reports whether the event has a tag.
func (e *Event) HasTag(tag string) bool {
	tags := e.GetKey(tagsKey)
	for _, have := range tags.All() {
		if have.kind == abi.String && have.text() == tag {
			return true
		}
	}
	return tags.kind == abi.String && tags.text() == tag
}

// Tag adds a tag unless the event has it.
func (e *Event) Tag(tag string) {
	if !e.HasTag(tag) {
		e.AppendTag(tag)
	}
}

// AppendTag adds a tag even if the event has it.
func (e *Event) AppendTag(tag string) {
	tags := e.GetKey(tagsKey)
	if !tags.Exists() {
		tags = e.arena.Array()
	} else if tags.kind != abi.Array {
		tags = e.arena.Array(tags)
	}
	e.SetKey(tagsKey, e.arena.Append(tags, String(tag)))
}

// Untag removes every copy of a tag. Removing the last leaves an empty array.
func (e *Event) Untag(tag string) {
	if !e.HasTag(tag) {
		return
	}
	kept := e.arena.Array()
	for _, have := range e.GetKey(tagsKey).All() {
		if have.kind != abi.String || have.text() != tag {
			kept = e.arena.Append(kept, have)
		}
	}
	e.SetKey(tagsKey, kept)
}

func isTagList(v Value) bool {
	for _, tag := range v.All() {
		if tag.kind != abi.String {
			return false
		}
	}
	return v.kind == abi.Array || v.kind == abi.String || !v.Exists()
}
