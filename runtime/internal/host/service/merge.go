package service

import (
	"fmt"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/wire"
)

func (s *Session) merge(events span, target *place, given abi.Value) {
	if given.Kind != abi.Object {
		violate("an object was expected, not a value of kind %d", given.Kind)
	}
	s.checkExpansion(given.Kind, event.View(given.Data))
	for i := events.from; i < events.to; i++ {
		e := s.live(i)
		if e == nil {
			continue
		}
		s.charge(len(given.Data))
		path := append(s.joined[1][:0], s.target(target, e)...)
		if len(path) > 0 || !s.mergeTexts(e, given.Data) {
			s.failIf(i, s.mergeAt(e, path, given))
		}
	}
}

// mergeAt decodes afresh for each event, whose later edits may change its objects in place. It may write past the end of path.
func (s *Session) mergeAt(e *event.Event, path event.Path, object abi.Value) error {
	switch old := e.Get(path); {
	case !old.Exists():
		return s.setDecoded(e, path, object)
	case old.Kind() != abi.Object:
		return fmt.Errorf("cannot set fields in %s: it is not an object", path)
	case len(path) == 0:
		e.Reserve(wire.Count(object) / 2)
	}
	inner := append(path, "")
	s.joined[1] = inner
	for members := request(object.Data); members.more(); {
		inner[len(path)] = members.view()
		s.spend(editWork * len(inner))
		var err error
		switch member := members.next(); member.Kind {
		case abi.String:
			err = e.Set(inner, event.String(wire.Text(member.Data)))
		case abi.Object:
			err = s.mergeAt(e, inner, member)
		default:
			err = s.setDecoded(e, inner, member)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) setDecoded(e *event.Event, path event.Path, given abi.Value) error {
	v, err := wire.Decode(s.call.Arena, given)
	if err != nil {
		violate("%v", err)
	}
	// Each level takes two bytes at least, so a short value need not be measured.
	if len(path)+len(given.Data)/2 >= event.MaxDepth {
		if _, depth := v.Measure(s.plugin.Budget); len(path)+depth > event.MaxDepth+1 {
			return fmt.Errorf("cannot set %s: it would nest deeper than %d", path, event.MaxDepth)
		}
	}
	return e.Set(path, v)
}
