package codec

// partialLine is a line whose end has not arrived. However long that grows,
// only its start is kept, and the last few bytes, which may begin a delimiter.
type partialLine struct {
	size  int64
	start []byte
	tail  []byte
}

func (p *partialLine) add(data []byte, startSize, tailSize int) {
	p.size += int64(len(data))
	data, all := data[:min(len(data), startSize-len(p.start))], data
	if size := len(p.start) + len(data); size > cap(p.start) {
		// Doubling leaves less garbage behind a long line than append would.
		p.start = append(make([]byte, 0, min(max(size, 2*cap(p.start)), startSize)), p.start...)
	}
	p.start = append(p.start, data...)
	p.tail = append(p.tail, lastBytes(all, tailSize)...)
	p.tail = append(p.tail[:0], lastBytes(p.tail, tailSize)...)
}

// end returns the position in data just after the line's delimiter, or -1.
func (p *partialLine) end(c *charset, data []byte) int {
	size := len(c.delimiter)
	seam := append(p.tail, data[:min(len(data), size-1)]...)
	if i := c.index(seam, p.size-int64(len(p.tail))); i >= 0 {
		return i + size - len(p.tail)
	}
	if i := c.index(data, p.size); i >= 0 {
		return i + size
	}
	return -1
}

func (p *partialLine) reset() { p.size, p.start, p.tail = 0, emptied(p.start), p.tail[:0] }

func lastBytes(data []byte, n int) []byte { return data[max(len(data)-n, 0):] }
