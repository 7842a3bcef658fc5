package event

import (
	"errors"
	"strconv"

	"github.com/wasmpipe/wasmpipe/abi"
)

// storedDepth leaves room for an event that edits took to MaxDepth to be read back.
const storedDepth = 2 * MaxDepth

// AppendStored appends the event with its metadata, for Arena.Restore.
func (e *Event) AppendStored(dst []byte) []byte {
	dst, _ = e.AppendSealed(dst)
	return dst
}

// AppendSealed is AppendStored, and also returns the size of the event's JSON, for Arena.RestoreSealed.
func (e *Event) AppendSealed(dst []byte) (_ []byte, jsonSize int) {
	start := len(dst)
	dst = e.AppendJSON(dst)
	jsonSize = len(dst) - start
	hasOnlyOrigin := e.root != nil && e.metadata == nil && e.origin != nil && e.origin.hasOffset()
	if !hasOnlyOrigin && e.Metadata().Len() == 0 {
		return dst, jsonSize
	}
	dst = dst[:len(dst)-1]
	if jsonSize > len("{}") {
		dst = append(dst, ',')
	}
	dst = append(dst, `"`+KeyMetadata+`":`...)
	if hasOnlyOrigin {
		dst = append(dst, e.arena.textBeforeOffset(e.origin)...)
		dst = strconv.AppendInt(dst, e.offset, 10)
		return append(dst, "}}}"...), jsonSize
	}
	return append(e.Metadata().AppendJSON(dst), '}'), jsonSize
}

// originText is the JSON of metadata that holds only an origin, up to the offset's digits.
type originText struct {
	origin *Origin
	text   []byte
}

// textBeforeOffset remembers the last origin, since neighbouring events mostly share one.
func (a *Arena) textBeforeOffset(o *Origin) []byte {
	last := &a.lastOrigin
	if last.origin != o {
		text := o.value(a, 0).AppendJSON(append(last.text[:0], `{"origin":`...))
		*last = originText{o, text[:len(text)-len("0}")]}
	}
	return last.text
}

// Restore is the inverse of AppendStored. The event aliases text.
func (a *Arena) Restore(text string) (*Event, error) {
	object, ok := a.parse(text, storedDepth)
	if !ok || object.kind != abi.Object {
		return nil, errors.New("the stored event is not a JSON object")
	}
	return a.adopt(object), nil
}

// RestoreSealed is the inverse of AppendSealed, whose results it trusts. The event aliases text, and
// parses it only once a field or the metadata is used. Until then its JSON is a copy of the text.
func (a *Arena) RestoreSealed(text string, jsonSize int) *Event {
	e := a.newEvent(nil)
	e.sealed = &a.sealed.take(1)[0]
	*e.sealed = sealedText{text, jsonSize}
	return e
}

// sealedText is what AppendSealed returned.
type sealedText struct {
	text     string
	jsonSize int
}

func (s *sealedText) appendJSON(dst []byte) []byte {
	return append(append(dst, s.text[:s.jsonSize-1]...), '}')
}

// open comes before any use of root or metadata.
func (e *Event) open() {
	if e.root == nil {
		e.parseSealed()
	}
}

// parseSealed leaves Arena.Used as it was: whoever happens to read first did not make the event.
func (e *Event) parseSealed() {
	a := e.arena
	before := a.Used()
	parsed, err := a.Restore(e.sealed.text)
	if err != nil {
		parsed = a.NewText(e.sealed.text, Null())
		parsed.Tag(TagJSONFailure)
	}
	e.root, e.metadata = parsed.root, parsed.metadata
	a.unsealed += a.Used() - before
}
