package service

import (
	"encoding/binary"

	"github.com/wasmpipe/wasmpipe/abi"
)

// handleOverhead is a rough size for what any handle keeps besides its text.
const handleOverhead = 256

// keep returns a handle for object, which holds on to about size bytes.
func (s *Session) keep(object any, size int) uint32 {
	s.retained += size + handleOverhead
	s.checkBudget()
	s.handles = append(s.handles, object)
	return uint32(len(s.handles))
}

func (s *Session) lookup(v abi.Value) any {
	if v.Kind != abi.Handle || len(v.Data) != 4 {
		violate("a handle was expected")
	}
	index := binary.LittleEndian.Uint32(v.Data) - 1
	if index >= uint32(len(s.handles)) {
		violate("there is no handle %d", index+1)
	}
	return s.handles[index]
}

func lookupAs[T any](s *Session, v abi.Value, what string) T {
	object, ok := s.lookup(v).(T)
	if !ok {
		violate("the handle of %s was expected", what)
	}
	return object
}

// secret is an option's text that the guest must not see.
type secret string

// KeepSecret returns the handle that stands for text in the guest.
func (s *Session) KeepSecret(text string) uint32 { return s.keep(secret(text), len(text)) }
