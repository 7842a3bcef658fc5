package service

import (
	"fmt"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

func (s *Session) merge(events span, target *place, given abi.Value) {
	if given.Kind != abi.Object {
		violate("an object was expected, not a value of kind %d", given.Kind)
	}
	for i := events.from; i < events.to; i++ {
		e := s.live(i)
		if e == nil {
			continue
		}
		// Each event gets an object of its own, which later edits may change in place.
		object := s.literalOf(given, s.call.Arena)
		s.charge(len(given.Data))
		path := append(s.joined[1][:0], s.target(target, e)...)
		s.failIf(i, s.mergeAt(e, path, object))
	}
}

// mergeAt may write past the end of path.
func (s *Session) mergeAt(e *event.Event, path event.Path, object event.Value) error {
	old := e.Get(path)
	if !old.Exists() {
		if _, depth := object.Measure(s.plugin.Budget); len(path)+depth > event.MaxDepth {
			return fmt.Errorf("cannot set %s: it would nest deeper than %d", path, event.MaxDepth)
		}
		return e.Set(path, object)
	}
	if old.Kind() != abi.Object {
		return fmt.Errorf("cannot set fields in %s: it is not an object", path)
	}
	if len(path) == 0 {
		e.Reserve(object.Len())
	}
	inner := append(path, "")
	s.joined[1] = inner
	for key, member := range object.All() {
		inner[len(path)] = key
		s.spend(editWork * len(inner))
		var err error
		if member.Kind() == abi.Object {
			err = s.mergeAt(e, inner, member)
		} else {
			err = e.Set(inner, member)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
