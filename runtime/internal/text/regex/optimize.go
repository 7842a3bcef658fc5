package regex

import (
	"unicode"
	"unicode/utf8"
)

// analyze fills in first and after. Successors mostly come earlier in the
// program, so it takes about one pass for each level of nested loops.
func analyze(program []*inst) {
	for changed := true; changed; {
		changed = false
		for _, in := range program {
			first, after := in.context()
			if first != in.first || after != in.after {
				in.first, in.after, changed = first, after, true
			}
		}
	}
}

// context derives first and after from those of the successors. It does not
// see past a cut: a path that fails there still has to run, since it discards
// the alternatives.
func (in *inst) context() (first, after byteSet) {
	all, next := allBytes(), in.next
	edge := byteSet{}.with(endOfText)
	switch in.op {
	case opByte, opLiteral:
		return byteSet{}.with(int(in.char)), all
	case opChar:
		return in.class.may, all
	case opRun, opASCIIRun, opLazyRun:
		if in.min > 0 {
			return in.class.may, all
		}
		return in.class.may.or(next.first), all
	case opSplit, opProgress:
		return next.first.or(in.alt.first), next.after.or(in.alt.after)
	case opSave, opSaveUndo, opAtomic, opSearchStart:
		return next.first, next.after
	case opLook:
		return next.first.and(in.alt.first), next.after.and(in.alt.after)
	case opLookNot:
		return in.alt.first, in.alt.after
	case opPeek:
		return in.peeked(next.first), next.after
	case opPeekBack:
		return next.first, in.peeked(next.after)
	case opBoundary, opASCIIBoundary:
		if !in.negated && next.first.within(wordBytes()) {
			return next.first, next.after.minus(wordBytes())
		}
		return next.first, next.after
	case opLineStart:
		return next.first, next.after.and(edge.with('\n'))
	case opTextStart:
		return next.first, next.after.and(edge)
	case opLineEnd, opLastLineEnd:
		return next.first.and(edge.with('\n')), next.after
	case opTextEnd:
		return next.first.and(edge), next.after
	default:
		return all, all
	}
}

func (in *inst) peeked(bytes byteSet) byteSet {
	if in.negated {
		return bytes.minus(in.class.must)
	}
	return bytes.and(in.class.may)
}

// tuneRuns spares the runs of an analyzed program the choices that cannot lead to a match.
func tuneRuns(program []*inst) {
	for _, in := range program {
		switch in.op {
		case opRun, opASCIIRun:
			in.givesBack = in.givesBack && in.gainsByGivingBack()
		case opLazyRun:
			in.skip = in.skippable()
		}
	}
}

// optimize rewrites an analyzed program into a faster one with the same results.
func optimize(program []*inst, spareSlot int32) {
	for _, in := range program {
		fuseSaves(in, spareSlot)
		skipKnownPeek(in)
	}
	for _, in := range program {
		if in.op == opSplit {
			in.buildBranch(spareSlot)
		}
	}
}

// pastSaves returns the first instruction from here on that is not a save.
func (in *inst) pastSaves() *inst {
	for in.op == opSave || in.op == opSaveUndo {
		in = in.next
	}
	return in
}

// gainsByGivingBack reports whether a shorter run can succeed where the
// longest has failed.
func (in *inst) gainsByGivingBack() bool {
	switch next := in.next.pastSaves(); next.op {
	case opMatch, opCut, opCutLook, opCutFail:
		return false
	case opBoundary, opASCIIBoundary:
		if !next.negated && in.min > 0 && in.class.may.within(wordBytes()) {
			return false
		}
	}
	return in.class.may.and(in.next.first) != byteSet{}
}

// skippable returns the characters of a lazy run that cannot begin what follows.
func (in *inst) skippable() *class {
	var ranges []runeRange
	for b := range rune(utf8.RuneSelf) {
		if in.class.table[b] && !in.next.first.has(int(b)) {
			ranges = append(ranges, runeRange{b, b})
		}
	}
	if in.class.scan >= scanBytes && in.next.first.and(nonASCIIBytes()) == (byteSet{}) {
		ranges = append(ranges, runeRange{utf8.RuneSelf, unicode.MaxRune})
	}
	if next := in.next.pastSaves(); in.class.scan == scanAll && next.op == opLiteral {
		in.text = next.text
	}
	return newClass(normalize(ranges))
}

// fuseSaves lets a literal do the work of the saves on either side of it, as
// most literals in a log pattern separate two fields.
func fuseSaves(in *inst, spareSlot int32) {
	if in.op == opSave && in.next.isLiteral() && in.next.slot == spareSlot {
		id, slot := in.id, in.slot
		*in = *in.next
		in.id, in.slot = id, slot
	}
	if in.isLiteral() && in.slotAfter == spareSlot && in.next.op == opSave {
		in.slotAfter, in.next = in.next.slot, in.next.next
	}
}

// skipKnownPeek passes a look-behind that the literal before it satisfies.
func skipKnownPeek(in *inst) {
	if !in.isLiteral() || in.next.op != opPeekBack {
		return
	}
	if last := in.text[len(in.text)-1]; last < utf8.RuneSelf && in.next.class.table[last] != in.next.negated {
		in.next = in.next.next
	}
}

// buildBranch decides a split, and the splits behind it, for every next byte.
// Every loop holds an instruction that is not a split, so the recursion ends.
func (in *inst) buildBranch(spareSlot int32) {
	if in.branch != nil {
		return
	}
	br := &branch{}
	seen := map[choice]uint8{}
	for b := range endOfText + 1 {
		ch := in.next.choiceAt(b, spareSlot)
		switch alt := in.alt.choiceAt(b, spareSlot); {
		case alt.try == nil:
		case ch.try == nil:
			ch = alt
		case ch.retry == noRetry:
			ch.retry = in.alt.id
		default:
			ch = choice{try: in.next, retry: in.alt.id}
		}
		if b > 0 && ch == br.choices[br.index[b-1]] {
			br.index[b] = br.index[b-1]
			continue
		}
		if _, ok := seen[ch]; !ok {
			seen[ch] = uint8(len(br.choices))
			br.choices = append(br.choices, ch)
		}
		br.index[b] = seen[ch]
	}
	in.branch = br
}

// choiceAt returns what entering in amounts to when the next byte is b.
func (in *inst) choiceAt(b int, spareSlot int32) choice {
	switch {
	case !in.first.has(b):
		return choice{retry: noRetry}
	case in.op == opSplit:
		in.buildBranch(spareSlot)
		return in.branch.choices[in.branch.index[b]]
	case in.op == opChar && b < utf8.RuneSelf,
		in.op == opByte && in.slot == spareSlot && in.slotAfter == spareSlot:
		return choice{try: in.next, retry: noRetry, advance: 1}
	}
	return choice{try: in, retry: noRetry}
}
