package rewrite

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
	r := reader{data: original}
	for i := range r.count() {
		if r.u32() != 0 || r.byte() != opI32Const {
			return original
		}
		offset := r.s33()
		isPlain := r.byte() == opEnd
		if !isPlain || offset < end { // the zeros of a gap could overwrite an earlier segment
			return original
		}
		if i == 0 || offset-end > maxDataGap {
			if i > 0 {
				flush()
			}
			run = run[:0]
			start = offset
			end = offset
		}
		run = append(append(run, make([]byte, offset-end)...), r.bytes(r.count())...)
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
