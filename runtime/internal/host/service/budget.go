package service

import (
	"encoding/binary"
	"fmt"
	"strings"
	"unsafe"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
)

// bytesPerElement is about the most that an element of a container takes while it is built.
const bytesPerElement = 128

// spend accounts for the host's work on the guest's behalf.
func (s *Session) spend(work int) {
	if s.work += work; s.work > workBetweenChecks {
		s.checkLimits()
	}
}

func (s *Session) checkLimits() {
	s.work = 0
	s.clock.CheckDeadline()
	s.checkBudget()
}

// charge accounts for bytes that an event gains without the arena growing.
func (s *Session) charge(bytes int) {
	s.charged += bytes
	s.spend(bytes)
}

func (s *Session) checkBudget() {
	if s.charged > s.plugin.Budget || s.call.Arena.Used()-s.usedFrom > s.plugin.Budget || s.retained > s.plugin.Budget {
		s.overBudget()
	}
}

func (s *Session) overBudget() {
	panic(&Violation{fmt.Sprintf("out of memory: the call needs more than %d bytes of the host", s.plugin.Budget)})
}

// checkReply keeps the reply within the budget, and within what a header can describe.
func (s *Session) checkReply() {
	if len(s.reply) > min(s.plugin.Budget, abi.MaxPayload) {
		s.overBudget()
	}
	s.checkBudget()
}

// affordable returns size, if something that large may be made.
func (s *Session) affordable(size int) int {
	if size > s.plugin.Budget {
		s.overBudget()
	}
	return size
}

// checkExpansion refuses a value before it is decoded, if its elements would
// not fit: one of two bytes grows many times over.
func (s *Session) checkExpansion(kind abi.Kind, payload string) {
	if len(payload) > s.plugin.Budget/bytesPerElement && elementsOf(kind, payload) > s.plugin.Budget/bytesPerElement {
		s.overBudget()
	}
}

// elementsOf returns no fewer than the elements of a value, at any depth.
func elementsOf(kind abi.Kind, payload string) (count int) {
	switch kind {
	case abi.JSON:
		return strings.Count(payload, ",") + strings.Count(payload, "[") + strings.Count(payload, "{")
	case abi.Array, abi.Object:
		for rest := unsafe.Slice(unsafe.StringData(payload), len(payload)); len(rest) >= abi.HeaderSize; count++ {
			inner, size := abi.SplitHeader(binary.LittleEndian.Uint32(rest))
			// Stepping over only the header of a container leads into it.
			if rest = rest[abi.HeaderSize:]; inner != abi.Array && inner != abi.Object {
				size = min(size, len(rest))
				count += elementsOf(inner, event.View(rest[:size]))
				rest = rest[size:]
			}
		}
	}
	return count
}
