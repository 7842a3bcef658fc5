package regex

import (
	"slices"
	"unicode/utf8"
)

// Much of a log pattern (numbers, dates, keywords) leaves no choice once the
// next byte is known, and records nothing. Such stretches become a table of
// states, which costs one load for each byte and has no branch to mispredict.

const (
	// A state is the offset of its row: a move for each ASCII byte, and one
	// for other bytes and the end of the text. A move is the state after
	// taking the byte, ^id to go on at an instruction without taking it, or
	// deadEnd. Once the rows are filled, columns that are alike become one.
	otherColumn = utf8.RuneSelf
	rowWidth    = otherColumn + 1
	deadEnd     = -1 << 31

	maxTableCount = 12   // of a run or a literal, each step of which is a state
	maxTableRows  = 8192 // 4 MiB; a larger program does without a table
)

type state struct {
	in         *inst
	count      int  // characters of the run or literal taken so far
	afterWord  bool // for an opBoundary, what came before
	afterKnown bool
}

type tableBuilder struct {
	re      *machine
	states  []state
	offsets map[state]int32
	entries map[*inst]*inst
}

// buildTable routes the program through opTable wherever that saves work. The
// instructions stay, and prune keeps those that the table leaves by or backtracks to.
func buildTable(re *machine) {
	b := tableBuilder{re: re, offsets: map[state]int32{}, entries: map[*inst]*inst{}}
	rows := 0
	for _, in := range re.program {
		rows++
		if b.covers(in) {
			rows += max(len(in.text), in.counted())
		}
	}
	if rows > maxTableRows {
		return
	}
	// Links are changed last, since moves are worked out along them.
	var links []**inst
	link := func(to **inst, next byteSet) {
		if in := *to; in != nil && b.covers(in) && (in.op == opSplit || b.covers(in.next)) && mostlyTakes(in, next) {
			links = append(links, to)
			if b.entries[in] == nil {
				b.entries[in] = &inst{op: opTable, slot: b.offset(state{in: in}), first: in.first}
			}
		}
	}
	link(&re.entry, allBytes())
	for _, in := range re.program {
		if in.op != opSplit {
			link(&in.next, allBytes())
			continue
		}
		for i := range in.branch.choices {
			link(&in.branch.choices[i].try, in.branch.bytesAfter(i))
		}
	}
	var filled [][]int32
	for i := 0; i < len(b.states); i++ {
		row := make([]int32, rowWidth)
		for column := range row {
			row[column] = b.move(b.states[i], column)
		}
		filled = append(filled, row)
	}
	width := packTable(re, filled)
	for _, entry := range b.entries {
		entry.slot = entry.slot / rowWidth * width
	}
	for _, to := range links {
		*to = b.entries[*to]
	}
}

// packTable stores rows with each distinct column once, so that more of the table
// stays in the processor's cache. It returns the new width. otherColumn comes first.
func packTable(re *machine, rows [][]int32) int32 {
	kept := []int{otherColumn}
	for c := range otherColumn {
		at := slices.IndexFunc(kept, func(other int) bool {
			return !slices.ContainsFunc(rows, func(row []int32) bool { return row[c] != row[other] })
		})
		if at < 0 {
			at = len(kept)
			kept = append(kept, c)
		}
		re.columns[c] = uint8(at)
	}
	width := int32(len(kept))
	re.table = make([]int32, 0, len(rows)*len(kept))
	for _, row := range rows {
		for _, c := range kept {
			move := row[c]
			if move >= 0 {
				move = move / rowWidth * width
			}
			re.table = append(re.table, move)
		}
	}
	return width
}

// bytesAfter returns the bytes that can come next when choice i has been made.
func (br *branch) bytesAfter(i int) byteSet {
	if br.choices[i].advance > 0 {
		return allBytes()
	}
	var bytes byteSet
	for c, choice := range br.index {
		if int(choice) == i {
			bytes = bytes.with(c)
		}
	}
	return bytes
}

// mostlyTakes reports whether the table, entered at in, would take most of the next
// bytes that can match. Where a split leaves a choice, it could only hand them back.
func mostlyTakes(in *inst, next byteSet) bool {
	if in.op != opSplit {
		return true
	}
	balance := 0
	for c := range utf8.RuneSelf {
		switch ch := in.branch.choices[in.branch.index[c]]; {
		case !next.has(c) || ch.try == nil:
		case ch.retry == noRetry:
			balance++
		default:
			balance--
		}
	}
	return balance > 0
}

// counted returns how far a run has to count its characters.
func (in *inst) counted() int {
	if in.max == unbounded {
		return in.min
	}
	return in.max
}

// covers reports whether the table can do the work of in.
func (b *tableBuilder) covers(in *inst) bool {
	switch in.op {
	case opSplit, opChar, opPeek:
		return true
	case opByte, opLiteral:
		ascii := utf8.RuneCountInString(in.text) == len(in.text)
		return ascii && len(in.text) <= maxTableCount && in.slot == b.re.spareSlot() && in.slotAfter == in.slot
	case opASCIIRun:
		// Runs of large classes tend to be long, and have a quicker loop.
		return !in.givesBack && in.counted() <= maxTableCount && (in.max < unbounded || in.class.may.size() <= 16)
	}
	return false
}

func (b *tableBuilder) offset(st state) int32 {
	offset, ok := b.offsets[st]
	if !ok {
		offset = int32(len(b.states) * rowWidth)
		b.offsets[st] = offset
		b.states = append(b.states, st)
	}
	return offset
}

// after returns the state at in, just after taking c.
func (b *tableBuilder) after(c int, in *inst) int32 {
	for ; in.op == opPeekBack; in = in.next {
		if in.class.table[c] == in.negated {
			return deadEnd
		}
	}
	if in.op == opBoundary {
		return b.offset(state{in: in, afterWord: in.class.table[c], afterKnown: true})
	}
	return b.offset(state{in: in})
}

func (b *tableBuilder) move(st state, c int) int32 {
	in, ascii := st.in, c != otherColumn
	switch {
	case st.count > 0:
	case !ascii && in.first.and(nonASCIIBytes().with(endOfText)) == byteSet{}:
		return deadEnd
	case !ascii:
		return ^in.id
	case !in.first.has(c):
		return deadEnd
	case st.afterKnown:
		if (st.afterWord != in.class.table[c]) == in.negated {
			return deadEnd
		}
		return b.move(state{in: in.next}, c)
	case in.op == opLookNot && !in.next.first.has(c):
		return b.move(state{in: in.alt}, c)
	case !b.covers(in):
		return ^in.id
	}
	switch in.op {
	case opSplit:
		ch := in.branch.choices[in.branch.index[c]]
		switch {
		case ch.retry != noRetry:
			return ^in.id
		case ch.try == nil:
			return deadEnd
		case ch.advance > 0:
			return b.after(c, ch.try)
		}
		return b.move(state{in: ch.try}, c)
	case opChar:
		return b.after(c, in.next)
	case opPeek: // first has already tested the byte
		return b.move(state{in: in.next}, c)
	case opASCIIRun:
		switch taken := st.count + 1; {
		case !in.class.table[c] || in.max == 0:
			if st.count < in.min {
				return deadEnd
			}
			return b.move(state{in: in.next}, c)
		case taken == in.max:
			return b.after(c, in.next)
		default:
			// A count of 0 would mean that the run has not begun.
			return b.offset(state{in: in, count: min(taken, max(1, in.counted()))})
		}
	default:
		switch {
		case int(in.text[st.count]) != c:
			return deadEnd
		case st.count+1 == len(in.text):
			return b.after(c, in.next)
		}
		return b.offset(state{in: in, count: st.count + 1})
	}
}
