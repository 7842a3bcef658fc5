package regex

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// step runs an instruction that exec leaves alone because it needs a call. It
// returns the next instruction and position, or nil for failure.
func (m *Matcher) step(in *inst, s string, pos, from int) (*inst, int) {
	if m.height == len(m.stack) && !m.grow() { // room for one push
		return nil, 0
	}
	switch in.op {
	case opChar:
		if size := in.class.width(s, pos); size > 0 {
			return in.next, pos + size
		}
	case opRun:
		return m.run(in, s, pos)
	case opLazyRun:
		return m.lazyRun(in, s, pos)
	case opProgress:
		if int(m.slots[in.slot]) == pos {
			return in.alt, pos
		}
		return in.next, pos
	case opLook:
		m.slots[in.slot], m.slots[in.slot+1] = int32(m.height), int32(pos)
		return in.next, pos
	case opLookNot:
		m.slots[in.slot] = int32(m.height)
		m.push(in.alt.id, pos, resume)
		return in.next, pos
	case opCutLook:
		m.left -= m.cut(int(m.slots[in.slot]))
		return in.next, int(m.slots[in.slot+1])
	case opCutFail:
		m.left -= m.cut(int(m.slots[in.slot]))
	case opBack:
		n := 0
		for ; n < in.min && pos > 0; n++ {
			pos = stepBack(s, pos)
		}
		m.left -= n
		if n == in.min {
			return in.next, pos
		}
	case opBackref:
		return m.backref(in, s, pos)
	case opMemo:
		if m.enter(in, pos) {
			return in.next, pos
		}
	case opMemoRun:
		return m.memoRun(in, s, pos)
	default:
		if in.holds(s, pos, from) {
			return in.next, pos
		}
	}
	return nil, 0
}

func (m *Matcher) run(in *inst, s string, pos int) (*inst, int) {
	floor, count := pos+in.min, in.min
	takesOneByte := in.min == 1 && pos < len(s) && s[pos] < utf8.RuneSelf && in.class.table[s[pos]]
	if in.min > 0 && !takesOneByte {
		floor, count = in.class.spanAtMost(s, pos, in.min)
	}
	m.left -= count
	if count < in.min {
		return nil, 0
	}
	var end int
	if in.max == unbounded {
		end = in.class.span(s, floor)
		m.left -= in.class.cost(end - floor)
	} else {
		end, count = in.class.spanAtMost(s, floor, in.max-in.min)
		m.left -= count
	}
	if in.givesBack && end > floor {
		m.push(in.id, end, floor)
	}
	return in.next, end
}

// lazyRun moves to the first position where what follows could match.
func (m *Matcher) lazyRun(in *inst, s string, pos int) (*inst, int) {
	if in.text != "" {
		pos = m.index(s, pos, in.text)
		if pos < 0 {
			return nil, 0
		}
	}
	for m.left >= 0 {
		end := in.skip.span(s, pos)
		m.left -= 1 + in.skip.cost(end-pos)
		size := in.class.width(s, end)
		if in.next.first.has(byteAt(s, end)) {
			if size > 0 {
				m.push(in.id, end+size, resume)
			}
			return in.next, end
		}
		if size == 0 {
			break
		}
		pos = end + size
	}
	return nil, 0
}

// backref tries the groups that share a name from the last to the first.
func (m *Matcher) backref(in *inst, s string, pos int) (*inst, int) {
	for _, g := range slices.Backward(in.groups) {
		m.left--
		if m.left < 0 {
			break
		}
		lo, hi := m.slots[2*g], m.slots[2*g+1]
		if lo < 0 || hi < lo {
			continue
		}
		text := s[lo:hi]
		m.left -= len(text)
		if !in.fold {
			if strings.HasPrefix(s[pos:], text) && !insideChar(s, pos+len(text)) {
				return in.next, pos + len(text)
			}
			continue
		}
		end := pos
		for range text {
			_, size := utf8.DecodeRuneInString(s[end:])
			end += size
		}
		if strings.EqualFold(s[pos:end], text) {
			return in.next, end
		}
	}
	return nil, 0
}
