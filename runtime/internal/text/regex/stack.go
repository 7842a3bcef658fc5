package regex

const (
	maxFrames  = 1 << 21 // 24 MiB
	keptFrames = 1 << 16 // a larger stack is released after the search
)

// frame is an entry of the backtrack stack. It holds no pointer, so pushing
// one needs no write barrier.
type frame struct {
	id  int32 // of an instruction, or a slot to restore
	pos int32
	// floor is resume, restore, remember, or the lowest end of the run id.
	floor int32
}

const (
	resume   = -1
	restore  = -2
	remember = -3 // that the instruction id has failed at pos
)

// push reports false, having done nothing, when the stack has to grow first.
func (m *Matcher) push(id int32, pos, floor int) bool {
	if uint(m.height) >= uint(len(m.stack)) {
		return false
	}
	m.stack[m.height] = frame{id, int32(pos), int32(floor)}
	m.height++
	return true
}

// grow enlarges the stack or, at its limit, ends the search as out of steps.
func (m *Matcher) grow() bool {
	if len(m.stack) >= maxFrames {
		m.left = -1
		return false
	}
	stack := make([]frame, max(128, 2*len(m.stack)))
	copy(stack, m.stack)
	m.stack = stack
	return true
}

// cut drops the choices above height, keeps what restores slots, and returns
// the number of frames that it visited.
func (m *Matcher) cut(height int) int {
	above := m.stack[height:m.height]
	for _, f := range above {
		if f.floor == restore {
			m.stack[height] = f
			height++
		}
	}
	m.height = height
	return len(above)
}

// backtrack returns the latest choice still open, or nil.
func (m *Matcher) backtrack(re *machine, s string) (*inst, int) {
	for ; m.height > 0 && m.left >= 0; m.height-- {
		f := &m.stack[m.height-1]
		switch f.floor {
		case restore:
			m.slots[f.id] = f.pos
		case remember:
			m.markFailed(re.program[f.id], s, int(f.pos))
		case resume:
			m.height--
			return re.program[f.id], int(f.pos)
		default:
			next, pos := re.program[f.id].next, int(f.pos)
			for pos > int(f.floor) {
				pos = stepBack(s, pos)
				if next.first.has(int(s[pos])) {
					m.left -= int(f.pos) - pos
					f.pos = int32(pos)
					return next, pos
				}
			}
			m.left -= int(f.pos) - pos
		}
	}
	return nil, 0
}
