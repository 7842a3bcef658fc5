package regex

import "unicode/utf8"

// maxPrefix is how many bytes into a match a prefixFilter sees.
const maxPrefix = 16

// prefixFilter finds the places where the next few bytes could begin a match,
// with one shift and one table look-up for each byte of the subject.
type prefixFilter struct {
	length   int
	excluded [256]uint16 // bit i is set where the byte cannot be at offset i
}

// prefixWalk follows every path from the entry, noting the bytes that it can
// take at each offset. Where it cannot tell, it ends the prefix.
type prefixWalk struct {
	sets   [maxPrefix]byteSet
	length int
	seen   []uint16 // by instruction, a bit for each offset
}

func newPrefixFilter(re *machine) (f prefixFilter) {
	w := prefixWalk{length: maxPrefix, seen: make([]uint16, len(re.program))}
	w.visit(re.entry, 0)
	f.length = w.length
	for offset := range f.length {
		for b := range f.excluded {
			if !w.sets[offset].has(b) {
				f.excluded[b] |= 1 << offset
			}
		}
	}
	return f
}

func (w *prefixWalk) visit(in *inst, offset int) {
	if offset >= w.length || w.seen[in.id]&(1<<offset) != 0 {
		return
	}
	w.seen[in.id] |= 1 << offset
	switch in.op {
	case opByte, opLiteral:
		for i := 0; i < len(in.text) && offset+i < w.length; i++ {
			w.sets[offset+i] = w.sets[offset+i].with(int(in.text[i]))
		}
		w.visit(in.next, offset+len(in.text))
	case opChar:
		w.run(in, offset, 1, 1)
	case opRun, opASCIIRun:
		w.run(in, offset, in.min, in.max)
	case opLazyRun:
		w.run(in, offset, 0, unbounded)
	case opSplit, opProgress:
		w.visit(in.next, offset)
		w.visit(in.alt, offset)
	case opLook, opLookNot:
		w.visit(in.alt, offset)
	case opMatch, opBackref:
		w.length = offset
	default:
		w.visit(in.next, offset)
	}
}

func (w *prefixWalk) run(in *inst, offset, lo, hi int) {
	if in.class.scan != scanTable {
		hi = min(hi, maxPrefix) * utf8.UTFMax
	}
	for n := 0; n <= hi && offset+n < w.length; n++ {
		if n >= lo {
			w.visit(in.next, offset+n)
		}
		if n < hi {
			w.sets[offset+n] = w.sets[offset+n].or(in.class.may)
		}
	}
}

// find returns the first position from pos to last that passes the filter, or
// last+1.
func (f *prefixFilter) find(s string, pos, last int) int {
	if f.length == 0 {
		return pos
	}
	state, complete := ^uint16(0), uint16(1)<<(f.length-1)
	s = s[:min(len(s), last+f.length)]
	for ; uint(pos) < uint(len(s)); pos++ {
		state = state<<1 | f.excluded[s[pos]]
		if state&complete == 0 {
			return pos + 1 - f.length
		}
	}
	return last + 1
}
