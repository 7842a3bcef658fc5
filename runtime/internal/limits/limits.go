// Package limits shares out what the system allows the process: descriptors and memory.
// docs/limits.md gives the same rules to users.
package limits

import "sync/atomic"

// UnfinishedBytes is what one input may hold of events that have not yet arrived whole.
const UnfinishedBytes = 256 << 20

// minReserve is how many descriptors are kept for state, unless that is over half of the limit.
const minReserve = 64

// Descriptors divides the process's limit on open files. What the three shares
// leave is the reserve, which is used without asking: by queues, dead letters,
// offsets, listening sockets, the API and outputs' connections.
// The zero value limits nothing.
type Descriptors struct {
	// Connections is for what inputs accept.
	Connections *Share
	// Reading is for the files that inputs read, and Writing for those that outputs write.
	Reading, Writing *Share
}

// ProcessDescriptors divides this process's limit. Call it once, and pass the result around.
func ProcessDescriptors() Descriptors { return DivideDescriptors(descriptorLimit()) }

// DivideDescriptors reserves a quarter of limit. Of the rest, two thirds are for connections.
func DivideDescriptors(limit int) Descriptors {
	shared := limit - max(limit/4, min(minReserve, limit/2))
	files := max(shared/6, 1)
	return Descriptors{
		Connections: NewShare(max(shared-2*files, 1)),
		Reading:     NewShare(files),
		Writing:     NewShare(files),
	}
}

// Share counts the descriptors in one use, across the process. It is safe for
// concurrent use. A nil Share has no limit.
type Share struct {
	size int64
	used atomic.Int64
}

// NewShare returns a share of that many descriptors.
func NewShare(size int) *Share { return &Share{size: int64(size)} }

// Size returns how many descriptors the share has in all.
func (s *Share) Size() int {
	if s == nil {
		return noLimit
	}
	return int(s.size)
}

// TryAcquire takes one descriptor, or reports false if none is left.
func (s *Share) TryAcquire() bool {
	if s == nil {
		return true
	}
	for {
		used := s.used.Load()
		if used >= s.size {
			return false
		}
		if s.used.CompareAndSwap(used, used+1) {
			return true
		}
	}
}

// Overdraw takes one descriptor even if none is left, at the cost of the reserve.
// It is for a user that holds none, so that the others cannot shut it out.
func (s *Share) Overdraw() {
	if s != nil {
		s.used.Add(1)
	}
}

// Release gives back one descriptor.
func (s *Share) Release() {
	if s != nil {
		s.used.Add(-1)
	}
}

// noLimit is more descriptors than any process opens.
const noLimit = 1 << 30
