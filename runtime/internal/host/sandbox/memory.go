package sandbox

import (
	"fmt"
	"math"

	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	pageSize = 64 << 10
	// maxMemory stays a page short of 4 GiB, where wazero's 32-bit sizes wrap.
	maxMemory = min(1<<32-pageSize, math.MaxInt)
)

// linearMemory is the memory of one instance, and the allocator that hands it to wazero.
type linearMemory struct {
	region  region
	bytes   []byte // what the guest sees
	limit   uint64
	refused bool // a grow hit the limit during this call
}

func newLinearMemory(def api.MemoryDefinition, limit int64) (*linearMemory, error) {
	m := &linearMemory{limit: maxMemory}
	if limit > 0 {
		m.limit = min(uint64(limit), maxMemory)
	}
	initial := uint64(def.Min()) * pageSize
	if initial > m.limit {
		return nil, &Fault{Cause: Memory, Message: fmt.Sprintf(
			"the module needs %s of memory to start, above the limit of %s", mebibytes(initial), mebibytes(m.limit))}
	}
	// Grow now, since wazero panics if its first Reallocate fails.
	err := m.region.reserve(int(m.limit))
	if err == nil {
		m.bytes, err = m.region.grow(int(initial))
	}
	if err != nil {
		m.release()
		return nil, fmt.Errorf("reserving %s for the guest's memory: %w", mebibytes(m.limit), err)
	}
	return m, nil
}

// Allocate implements experimental.MemoryAllocator.
func (m *linearMemory) Allocate(_, _ uint64) experimental.LinearMemory { return m }

// Reallocate implements experimental.LinearMemory.
func (m *linearMemory) Reallocate(size uint64) []byte {
	if size <= m.limit {
		if grown, err := m.region.grow(int(size)); err == nil {
			m.bytes = grown
			return grown
		}
	}
	m.refused = true
	return nil
}

// Free implements experimental.LinearMemory. It does nothing, because wazero
// calls it when a guest exits, while the host may still hold views.
func (m *linearMemory) Free() {}

func (m *linearMemory) release() {
	m.bytes = nil
	m.region.release()
}
