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
	s.work += work
	if s.work > workBetweenChecks {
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

// affordable returns size, or aborts the guest if that is above its budget.
func (s *Session) affordable(size int) int {
	if size > s.plugin.Budget {
		s.overBudget()
	}
	return size
}

// checkExpansion refuses a value before it is decoded, if its elements would not fit
// the budget. An element that takes two bytes as text takes many more in memory.
func (s *Session) checkExpansion(kind abi.Kind, payload string) {
	if len(payload) > s.plugin.Budget/bytesPerElement && elementsOf(kind, payload) > s.plugin.Budget/bytesPerElement {
		s.overBudget()
	}
}

// elementsOf returns an upper bound on the number of elements in a value, at any depth.
func elementsOf(kind abi.Kind, payload string) (count int) {
	switch kind {
	case abi.JSON:
		return strings.Count(payload, ",") + strings.Count(payload, "[") + strings.Count(payload, "{")
	case abi.Array, abi.Object:
		for rest := unsafe.Slice(unsafe.StringData(payload), len(payload)); len(rest) >= abi.HeaderSize; count++ {
			inner, size := abi.SplitHeader(binary.LittleEndian.Uint32(rest))
			// Only a container's header is skipped, so that its elements are counted next.
			rest = rest[abi.HeaderSize:]
			if inner != abi.Array && inner != abi.Object {
				size = min(size, len(rest))
				count += elementsOf(inner, event.View(rest[:size]))
				rest = rest[size:]
			}
		}
	}
	return count
}
