package rewrite

import (
	"cmp"
	"slices"
)

// maxDataGap is the longest run of zeros that joins two data segments.
const maxDataGap = 64

// joinedData returns the data section with neighbouring segments joined. Go
// leaves out every short run of zeros, and the tens of thousands of segments
// that result cost wazero time and memory at each start.
func (m *module) joinedData() []byte {
	original := m.sections[dataSection].content
	if original == nil || m.sections[dataCountSection].content != nil { // code may name segments by index
		return original
	}
	var (
		joined     additions
		run        []byte
		start, end int64 // of run, in memory
	)
	flush := func() {
		joined.items.raw(0) // active, in memory 0
		joined.items.i32(int(start))
		joined.items.raw(opEnd)
		joined.items.sized(run)
		joined.count++
	}
	for i, s := range plainSegments(original) {
		if s.offset < end { // where segments overlap, their order counts
			return original
		}
		if i == 0 || s.offset-end > maxDataGap {
			if i > 0 {
				flush()
			}
			run = run[:0]
			start = s.offset
			end = s.offset
		}
		run = append(append(run, make([]byte, s.offset-end)...), s.content...)
		end = start + int64(len(run))
	}
	if run == nil {
		return original
	}
	flush()
	var s section
	s.extend(joined)
	return s.content
}

type dataSegment struct {
	offset  int64
	content []byte
}

// plainSegments returns the segments by offset, or nothing unless each is active at a constant one.
// Go does not write them all in order.
func plainSegments(section []byte) (segments []dataSegment) {
	r := reader{data: section}
	for range r.count() {
		if r.u32() != 0 || r.byte() != opI32Const {
			return nil
		}
		offset := r.s33()
		if r.byte() != opEnd {
			return nil
		}
		segments = append(segments, dataSegment{offset, r.bytes(r.count())})
	}
	slices.SortStableFunc(segments, func(a, b dataSegment) int { return cmp.Compare(a.offset, b.offset) })
	return segments
}
