package rewrite

const (
	// turns is the countdown between two calls of the host.
	turns = 100_000
	// A turn stands for up to turnBytes of code. A call counts as callBytes
	// more, since a function of up to freeLeafBytes that calls none pays nothing.
	turnBytes     = 256
	callBytes     = 64
	freeLeafBytes = 512
	// freeBulkCount is the largest constant count of a bulk operation that is charged like a call.
	freeBulkCount = 1024

	// The most that a native frame can take is estimated from what can make
	// the compiler spill values: locals, results and code.
	frameBytes = 128
	valueBytes = 16
	// A turn stands for up to turnStackBytes of frames, so the stack grows by about 6 MiB at most in one countdown.
	turnStackBytes = 64
	maxFrameBytes  = turns / 2 * turnStackBytes
)

// work sums up a stretch of code.
type work struct{ bytes, calls int }

// cost is what running the code once takes off the countdown. It is less
// than a full countdown, or the code could never start.
func (w work) cost() int { return min(1+(w.bytes+w.calls*callBytes)/turnBytes, turns/2) }

type loop struct {
	work         // inside it
	repeats bool // some branch goes back to its start
}

// plan is what the instrumenter needs to know of a function in advance.
type plan struct {
	work
	callsGuest bool   // it may recurse
	frame      int    // estimate of its native frame, in bytes
	loops      []loop // in the order of the code
}

// entryCost is what a call of a function that may recurse takes off the countdown.
func (p plan) entryCost() int { return max(p.cost(), p.frame/turnStackBytes) }

// scope is an open block, loop or if.
type scope struct {
	loop     int  // index in plan.loops, or -1
	before   work // of the function up to here
	owner    int  // for a block that opens a dispatch loop, the depth of that loop, else 0
	dispatch dispatch
}

// dispatch describes a loop of the form
//
//	loop  block … block  local.get $next  br_table …
//
// which is how Go compiles every function. It jumps with "i32.const N,
// local.set $next, br loop", even forward.
type dispatch struct {
	blocks int
	local  uint32
	labels []uint32
}

// analyze measures a function. It also points each forward jump through a
// dispatch loop straight at its target, in code: such a jump needs no charge,
// and runs faster than the original did.
func (m *module) analyze(b body, code []instruction) plan {
	p := plan{frame: frameBytes + valueBytes*b.locals}
	scopes := []scope{{loop: -1}}
	branch := func(label uint32) {
		if s := scopes[len(scopes)-1-int(label)]; s.loop >= 0 {
			p.loops[s.loop].repeats = true
		}
	}
	var labels []uint32
	var owner, arms int // the latest dispatch loop, and how many of its blocks are yet to open
	for at := range code {
		in := &code[at]
		p.bytes += in.end - in.start
		switch in.op {
		case opBlock, opIf:
			s := scope{loop: -1}
			if arms > 0 {
				s.owner = owner
				arms--
			}
			scopes = append(scopes, s)
		case opLoop:
			s := scope{loop: len(p.loops), before: p.work, dispatch: m.findDispatch(code[at:])}
			owner = len(scopes)
			arms = s.dispatch.blocks
			scopes = append(scopes, s)
			p.loops = append(p.loops, loop{})
		case opEnd:
			p.close(scopes[len(scopes)-1])
			scopes = scopes[:len(scopes)-1]
		case opBr:
			in.arg = shortcut(scopes, code[:at], in.arg)
			branch(in.arg)
		case opBrIf:
			branch(in.arg)
		case opBrTable:
			labels = m.labels(*in, labels[:0])
			for _, label := range labels {
				branch(label)
			}
		case opCall, opReturnCall:
			p.call(m.types[m.funcTypes[in.arg]], int(in.arg) >= m.imports)
		case opCallIndirect, opReturnCallIndirect:
			p.call(m.types[in.arg], true)
		case opMemoryGrow:
			p.calls++
		case opMisc:
			if in.arg >= miscMemoryInit {
				p.calls++
			}
		}
	}
	p.frame = min(p.frame+p.bytes/2, maxFrameBytes)
	return p
}

func (p *plan) call(callee signature, guest bool) {
	p.calls++
	p.callsGuest = p.callsGuest || guest
	p.frame = min(p.frame+valueBytes*max(len(callee.results)-1, 0), maxFrameBytes)
}

func (p *plan) close(s scope) {
	if s.loop >= 0 {
		p.loops[s.loop].work = work{p.bytes - s.before.bytes, p.calls - s.before.calls}
	}
}

// findDispatch describes the loop that code starts with, if it is a dispatch loop.
func (m *module) findDispatch(code []instruction) dispatch {
	void := func(in instruction) bool { return m.wasm[in.start+1] == typeVoid }
	n := 1
	for code[n].op == opBlock && void(code[n]) {
		n++
	}
	if !void(code[0]) || code[n].op != opLocalGet || code[n+1].op != opBrTable {
		return dispatch{}
	}
	return dispatch{blocks: n - 1, local: code[n].arg, labels: m.labels(code[n+1], nil)}
}

// shortcut returns the label at which a br that follows before ends up: that of
// a block still open if the br goes there by way of a dispatch loop, else its own.
func shortcut(scopes []scope, before []instruction, label uint32) uint32 {
	top := len(scopes) - 1
	d := scopes[top-int(label)].dispatch
	if d.blocks == 0 {
		return label
	}
	constant, set := before[len(before)-2], before[len(before)-1]
	if constant.op != opI32Const || set.op != opLocalSet || set.arg != d.local {
		return label
	}
	target := int(d.labels[min(constant.arg, uint32(len(d.labels)-1))])
	at := top - int(label) + d.blocks - target
	if target >= d.blocks || at > top {
		return label
	}
	// The block must be the loop's own, not a later one at the same depth.
	if scopes[at].owner != top-int(label) {
		return label
	}
	return uint32(top - at)
}
