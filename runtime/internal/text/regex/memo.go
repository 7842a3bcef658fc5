package regex

// Backtracking can reach the same instruction at the same position by many
// paths, and fail from there each time. A search that has used a share of its
// budget therefore starts again with a second program, in which every
// instruction that leaves a choice remembers where it has failed. Each such
// state then fails at most once, which makes the time polynomial.
//
// A state is recorded when backtracking returns past it. Atomic groups and
// look-around drop those records along with their other choices, so inside one
// a failure means that the group's end cannot be reached, whatever is outside.
// Counted loops are written out, and so have no counter to remember. Two things
// besides the position can decide a failure, and nothing is remembered where
// they might: the captures, if a back-reference can follow, and whether the
// current pass of a loop is still empty.

const (
	// plainShare is the part of its budget that a search uses before it remembers failures.
	plainShare = 16

	maxMemoWords  = 2 << 20  // 16 MiB
	keptMemoWords = 32 << 10 // a larger table is released after the search
	// maxMemoFrames leaves most of the stack to the choices themselves.
	maxMemoFrames = maxFrames / 16
)

// compileMemoized builds the second program, from a pattern that has compiled before.
func compileMemoized(pattern string, o Options, plan searchPlan) *machine {
	t, _ := parse(pattern, o)
	re, _ := compile(t)
	re.plan = plan
	analyze(re.program)
	tuneRuns(re.program)
	addMemos(re)
	optimize(re.program, re.spareSlot())
	buildTable(re)
	return re
}

// addMemos gives a row of the table to each instruction that leaves a choice.
func addMemos(re *machine) {
	readsCaptures := leadsToBackref(re.program)
	for _, in := range re.program { // not over the instructions that are added
		if !in.leavesChoice() || readsCaptures[in.id] {
			continue
		}
		row := int32(re.memoRows)
		re.memoRows++
		if in.givesBack && in.max == unbounded {
			in.op = opMemoRun
			in.slot = row
			continue
		}
		// The memo takes the instruction's place, so that all that led there leads to it.
		moved := *in
		*in = inst{op: opMemo, id: moved.id, slot: row, loopSlot: moved.loopSlot, next: &moved, first: moved.first, after: moved.after}
		if moved.op == opLazyRun {
			in.class = moved.class // and it keeps its id, so that it resumes through the memo
		} else {
			moved.id = int32(len(re.program))
		}
		re.program = append(re.program, &moved)
	}
}

func (in *inst) leavesChoice() bool {
	if in.op == opSplit {
		return in.next.first.and(in.alt.first) != byteSet{}
	}
	return in.op == opLazyRun || in.givesBack
}

// leadsToBackref says, by id, whether a back-reference can run after an instruction.
func leadsToBackref(program []*inst) []bool {
	leads := make([]bool, len(program))
	for changed := true; changed; {
		changed = false
		for _, in := range program {
			if !leads[in.id] && (in.op == opBackref || in.next != nil && leads[in.next.id] || in.alt != nil && leads[in.alt.id]) {
				leads[in.id] = true
				changed = true
			}
		}
	}
	return leads
}

// searchMemoized is search with failures remembered, if their table fits in its limit and in the budget.
func (m *Matcher) searchMemoized(re *machine, s string, from int) Result {
	memoized := re.memoized()
	m.rowWords = len(s)/64 + 1
	words := int64(memoized.memoRows) * int64(m.rowWords)
	if words == 0 || words > maxMemoWords || int(words) > m.left/2 {
		return m.search(re, s, from)
	}
	m.left -= int(words) / 8
	m.failed = append(m.failed[:0], make([]uint64, words)...)
	result := m.search(memoized, s, from)
	if cap(m.failed) > keptMemoWords {
		m.failed = nil
	}
	return result
}

func (m *Matcher) hasFailed(in *inst, pos int) bool {
	return m.failed[int(in.slot)*m.rowWords+pos/64]&(1<<(pos%64)) != 0
}

// markFailed records a state. An unbounded run that has failed has tried every
// end that a later start in the same run could have, so those are recorded too.
func (m *Matcher) markFailed(in *inst, s string, pos int) {
	end := pos
	for !m.hasFailed(in, end) {
		m.failed[int(in.slot)*m.rowWords+end/64] |= 1 << (end % 64)
		if in.class != nil {
			end += in.class.width(s, end)
		}
	}
	m.left -= (end - pos) / 2
}

// isInEmptyPass reports whether the loop around in has taken no text in its current pass.
func (m *Matcher) isInEmptyPass(in *inst, pos int) bool {
	return in.loopSlot != noLoop && int(m.slots[in.loopSlot]) == pos
}

// enter reports whether a state is worth trying and, if so, arranges for its failure to be recorded.
func (m *Matcher) enter(in *inst, pos int) bool {
	if m.isInEmptyPass(in, pos) {
		return true
	}
	if m.hasFailed(in, pos) {
		return false
	}
	if m.height < maxMemoFrames {
		m.push(in.id, pos, remember)
	}
	return true
}

// memoRun is run for an unbounded run. It stops short of the ends that have failed before.
func (m *Matcher) memoRun(in *inst, s string, pos int) (*inst, int) {
	floor, count := in.class.spanAtMost(s, pos, in.min)
	m.left -= count
	if count < in.min || !m.enter(in, floor) {
		return nil, 0
	}
	end := floor
	for {
		size := in.class.width(s, end)
		if size == 0 || m.hasFailed(in, end+size) {
			break
		}
		end += size
	}
	m.left -= (end - floor) / 2
	if end > floor {
		if m.height == len(m.stack) && !m.grow() {
			return nil, 0
		}
		m.push(in.id, end, floor)
	}
	return in.next, end
}
