package expression

import (
	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

func keys(s *state, args []event.Value) event.Value {
	list := s.arena.Array()
	for key := range s.sortedByKey(args[0]).All() {
		list = s.append(list, event.String(key))
	}
	return list
}

func values(s *state, args []event.Value) event.Value {
	return s.listOf(itemsOf(s.sortedByKey(args[0])))
}

func lookUp(s *state, args []event.Value) event.Value {
	if args[0].Exists() && args[0].Kind() != abi.Object {
		return s.refuse("it needs a map")
	}
	if args[1].IsContainer() {
		return s.refuse("a key must be text or a number")
	}
	v := event.Value{}
	if args[1].Exists() {
		v = args[0].Get(args[1].Text())
	}
	if v.Kind() != abi.Missing || len(args) == 2 {
		return v
	}
	return args[2]
}

func merge(s *state, args []event.Value) event.Value {
	merged := s.arena.Object()
	for _, object := range args {
		if object.Exists() && object.Kind() != abi.Object {
			return s.refuse("it needs maps")
		}
		for key, member := range object.All() {
			merged = s.put(merged, key, member)
		}
	}
	return merged
}

func zipMap(s *state, args []event.Value) event.Value {
	if args[0].Len() != args[1].Len() {
		return s.refuse("the lists differ in length")
	}
	object := s.arena.Object()
	for i := range args[0].Len() {
		key := args[0].Index(i)
		if !isScalar(key) {
			return s.refuse("a key must be text or a number")
		}
		object = s.put(object, key.Text(), args[1].Index(i))
	}
	return object
}
