package regex

import "unicode/utf8"

// exec tries to match at start. After NoMatch the captures that a match could
// bypass are as they were before.
//
// It is one long function because a call for each instruction would double its
// time. A case that succeeds continues the loop; one that fails leaves the
// switch and backtracks.
func (m *Matcher) exec(re *machine, s string, start, from int) Result {
	in, pos, left := re.entry, start, m.left
	m.height = 0
	for {
		left--
		if left < 0 {
			m.left = left
			return OutOfSteps
		}
		switch in.op {
		case opByte:
			if uint(pos) < uint(len(s)) && s[pos] == in.char {
				m.slots[in.slot] = int32(pos)
				pos++
				m.slots[in.slotAfter] = int32(pos)
				in = in.next
				continue
			}
		case opLiteral:
			text, n := in.text, 0
			for n < len(text) && uint(pos+n) < uint(len(s)) && s[pos+n] == text[n] {
				n++
			}
			left -= n
			if n == len(text) {
				m.slots[in.slot] = int32(pos)
				pos += n
				m.slots[in.slotAfter] = int32(pos)
				in = in.next
				continue
			}
		case opChar:
			if uint(pos) >= uint(len(s)) {
				break
			}
			if b := s[pos]; b < utf8.RuneSelf {
				if in.class.table[b] {
					pos, in = pos+1, in.next
					continue
				}
				break
			}
			goto uncommon
		case opASCIIRun:
			table, end := &in.class.table, pos
			for uint(end) < uint(len(s)) && end-pos < in.max && table[s[end]] {
				end++
			}
			left -= end - pos
			floor := pos + in.min
			if end < floor {
				break
			}
			if in.givesBack && end > floor && !m.push(in.id, end, floor) {
				goto full
			}
			pos, in = end, in.next
			continue
		case opTable:
			table, move := re.table, int(in.slot)
			for left += pos; ; pos++ {
				if uint(pos) >= uint(len(s)) {
					move = int(table[move])
					break
				}
				move = int(table[move+int(re.columns[s[pos]])])
				if move < 0 {
					break
				}
			}
			left -= pos
			if move != deadEnd {
				in = re.program[^move]
				continue
			}
		case opSplit:
			ch := &in.branch.choices[in.branch.index[byteAt(s, pos)]]
			if ch.try == nil {
				break
			}
			if ch.retry != noRetry && !m.push(ch.retry, pos, resume) {
				goto full
			}
			pos, in = pos+int(ch.advance), ch.try
			continue
		case opSaveUndo:
			if !m.push(in.slot, int(m.slots[in.slot]), restore) {
				goto full
			}
			m.slots[in.slot] = int32(pos)
			in = in.next
			continue
		case opSave:
			m.slots[in.slot] = int32(pos)
			in = in.next
			continue
		case opAtomic:
			m.slots[in.slot] = int32(m.height)
			in = in.next
			continue
		case opCut:
			left -= m.cut(int(m.slots[in.slot]))
			in = in.next
			continue
		case opBoundary:
			before, after := byteOrZero(s, pos-1), byteOrZero(s, pos)
			if before|after >= utf8.RuneSelf {
				goto uncommon
			}
			if (in.class.table[before] != in.class.table[after]) != in.negated {
				in = in.next
				continue
			}
		case opPeek, opPeekBack:
			at := pos - int(in.op-opPeek)
			if uint(at) < uint(len(s)) && s[at] >= utf8.RuneSelf {
				goto uncommon
			}
			if (uint(at) < uint(len(s)) && in.class.table[s[at]]) != in.negated {
				in = in.next
				continue
			}
		case opLineStart:
			if pos > 0 {
				goto uncommon
			}
			in = in.next
			continue
		case opLineEnd, opLastLineEnd, opTextEnd:
			if pos < len(s) {
				goto uncommon
			}
			in = in.next
			continue
		case opMatch:
			m.slots[0], m.slots[1] = int32(start), int32(pos)
			m.left = left
			return Match
		default:
			goto uncommon
		}
		m.left = left
		goto backtrack

		// Calls are kept to these exits, which pass the state through m, so
		// that the cases above can keep it in registers.
	full:
		m.left = left
		m.grow()
		left = m.left
		continue
	uncommon:
		m.left = left
		in, pos = m.step(in, s, pos, from)
		if in != nil {
			left = m.left
			continue
		}
	backtrack:
		in, pos = m.backtrack(re, s)
		if in == nil {
			if m.left < 0 {
				return OutOfSteps
			}
			return NoMatch
		}
		left = m.left
	}
}

func byteOrZero(s string, pos int) byte {
	if uint(pos) < uint(len(s)) {
		return s[pos]
	}
	return 0
}
