package regex

import (
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf8"
)

// endOfText stands beside the 256 bytes for the edge of the subject.
const endOfText = 256

// byteSet is a set of bytes and endOfText.
type byteSet [5]uint64

func allBytes() byteSet { return byteSet{^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0), 1} }

func nonASCIIBytes() byteSet { return byteSet{2: ^uint64(0), 3: ^uint64(0)} }

// wordBytes is [0-9A-Z_a-z].
func wordBytes() byteSet { return byteSet{0x03FF000000000000, 0x07FFFFFE87FFFFFE} }

func (s *byteSet) has(b int) bool { return s[b>>6]>>(b&63)&1 != 0 }

func (s byteSet) with(b int) byteSet {
	s[b>>6] |= 1 << (b & 63)
	return s
}

func (s byteSet) or(t byteSet) byteSet {
	for i := range s {
		s[i] |= t[i]
	}
	return s
}

func (s byteSet) minus(t byteSet) byteSet {
	for i := range s {
		s[i] &^= t[i]
	}
	return s
}

func (s byteSet) and(t byteSet) byteSet { return s.minus(s.minus(t)) }

func (s byteSet) size() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

func (s byteSet) within(t byteSet) bool { return s.minus(t) == byteSet{} }

// scanKind is the quickest way to find the end of a run of a class.
type scanKind uint8

const (
	scanTable  scanKind = iota // only ASCII is in the class
	scanRunes                  // some of the rest is too
	scanBytes                  // all of the rest is too
	scanWords                  // and so is all ASCII from floor up, but for stops
	scanToByte                 // everything but stops[0]
	scanAll
)

// class is a set of characters prepared for matching.
type class struct {
	table [256]bool // true where the byte alone shows that its character is in
	scan  scanKind
	floor byte
	stops [2]byte
	set   runeSet
	may   byteSet // bytes that can be part of a member
	must  byteSet // bytes that can be part of nothing else
}

func newClass(set runeSet) *class {
	c := &class{set: set}
	var outside []byte
	for b := range utf8.RuneSelf {
		c.table[b] = set.has(rune(b))
		if c.table[b] {
			c.must = c.must.with(b)
		} else {
			outside = append(outside, byte(b))
		}
	}
	c.may = c.must
	if len(set) == 0 || set[len(set)-1].hi < utf8.RuneSelf {
		return c
	}
	c.scan, c.may = scanRunes, c.may.or(nonASCIIBytes())
	if last := set[len(set)-1]; last.lo > utf8.RuneSelf || last.hi < unicode.MaxRune {
		return c
	}
	c.must = c.may
	for b := utf8.RuneSelf; b < len(c.table); b++ {
		c.table[b] = true
	}
	switch n := len(outside); {
	case n == 0:
		c.scan = scanAll
	case n == 1:
		c.scan, c.stops[0] = scanToByte, outside[0]
	case n == 2:
		c.scan, c.stops = scanWords, [2]byte(outside)
	case outside[n-3] <= ' ':
		c.scan, c.stops, c.floor = scanWords, [2]byte(outside[n-2:]), outside[n-3]+1
	default:
		c.scan = scanBytes
	}
	return c
}

// width returns the size of the character at s[pos:], or 0 if it is not in c.
func (c *class) width(s string, pos int) int {
	if pos >= len(s) {
		return 0
	}
	r, size := utf8.DecodeRuneInString(s[pos:])
	if c.table[s[pos]] || size > 0 && r >= utf8.RuneSelf && c.set.has(r) {
		return size
	}
	return 0
}

// span returns the end of the run of c that starts at pos.
func (c *class) span(s string, pos int) int {
	switch c.scan {
	case scanAll:
		return len(s)
	case scanToByte:
		if i := strings.IndexByte(s[pos:], c.stops[0]); i >= 0 {
			return pos + i
		}
		return len(s)
	case scanWords:
		const ones, highs = 0x0101010101010101, 0x8080808080808080
		floor, stop0, stop1 := ones*uint64(c.floor), ones*uint64(c.stops[0]), ones*uint64(c.stops[1])
		for pos+8 <= len(s) {
			b := s[pos : pos+8]
			w := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
				uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
			// A subtraction sets the high bit of the first ASCII byte that
			// is below the floor or equal to a stop, and of none before it.
			hits := ((w - floor) | (w ^ stop0 - ones) | (w ^ stop1 - ones)) &^ w & highs
			if hits == 0 {
				pos += 8
				continue
			}
			pos += bits.TrailingZeros64(hits) >> 3
			if !c.table[s[pos]] {
				return pos
			}
			pos++
		}
	}
	for {
		for uint(pos) < uint(len(s)) && c.table[s[pos]] {
			pos++
		}
		if c.scan != scanRunes {
			return pos
		}
		size := c.width(s, pos)
		if size == 0 {
			return pos
		}
		pos += size
	}
}

// spanAtMost is span for up to limit characters. It also returns their number.
func (c *class) spanAtMost(s string, pos, limit int) (end, count int) {
	for ; count < limit; count++ {
		size := c.width(s, pos)
		if size == 0 {
			break
		}
		pos += size
	}
	return pos, count
}

// cost is the number of steps that a scan over n bytes counts for.
func (c *class) cost(n int) int {
	switch c.scan {
	case scanAll:
		return 0
	case scanToByte:
		return searchCost(n)
	}
	return n
}

// searchCost is the number of steps for n bytes passed by vector instructions.
func searchCost(n int) int { return n >> 3 }
