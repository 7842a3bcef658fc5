package rewrite

import "slices"

// code returns the code section: every body rewritten, then the refuel function.
func (j *injection) code() []byte {
	out := make(writer, 0, len(j.sections[codeSection].content)*9/8)
	out.u32(uint32(len(j.bodies)) + 1)
	f := function{injection: j}
	var code []instruction
	for _, b := range j.bodies {
		code = j.decodeBody(b, code[:0])
		f.rewrite(b, code, j.analyze(b, code))
		out.sized(f.writer)
	}

	refuel := writer{0} // no locals
	refuel.op(opCall, uint32(j.imports))
	refuel.i32(turns)
	refuel.op(opGlobalSet, j.fuel)
	refuel.raw(opEnd)
	out.sized(refuel)
	return out
}

// function writes one body at a time.
type function struct {
	*injection
	writer
	scratch uint32 // the first added local, an i32
	stack   typeStack
	// depths maps the original's scopes to the output's, where a loop becomes two. For each
	// open scope of the original, it holds the depth in the output that its branches go to.
	depths []uint32
	labels []uint32
}

func (f *function) rewrite(b body, code []instruction, p plan) {
	f.writer = f.writer[:0]
	f.scratch = uint32(b.locals)
	f.depths = append(f.depths[:0], 0)
	locals := section{content: b.declarations}
	locals.extend(additions{writer{1, typeI32, 1, typeI64, 1, typeI32}, 3})
	f.stack.begin(f.module, b)
	f.raw(locals.content...)

	switch {
	case p.callsGuest:
		f.charge(p.entryCost())
	case p.bytes+p.calls*callBytes > freeLeafBytes:
		f.charge(p.cost())
	}
	loops := p.loops
	for at, in := range code {
		switch in.op {
		case opBlock, opIf:
			f.copy(in)
			f.open(1)
		case opLoop:
			f.loop(in, loops[0])
			loops = loops[1:]
		case opEnd:
			f.end()
		case opBr, opBrIf:
			f.op(in.op, f.label(in.arg))
		case opBrTable:
			f.brTable(in)
		case opCall, opReturnCall:
			f.op(in.op, f.funcIndex(in.arg))
		case opSelect, opSelectTyped:
			f.selectByBits(in)
		case opRefFunc:
			f.op(opGlobalGet, f.funcRef(in.arg))
		default:
			if shift := in.bulkShift(); shift > 0 && !endsInSmallConstant(code[:at]) {
				f.chargeBulk(shift)
			}
			f.copy(in)
		}
		f.stack.step(in)
	}
}

func endsInSmallConstant(code []instruction) bool {
	last := len(code) - 1
	return last >= 0 && code[last].op == opI32Const && code[last].arg <= freeBulkCount
}

func (f *function) copy(in instruction) { f.raw(f.wasm[in.start:in.end]...) }

func (f *function) depth() uint32 { return f.depths[len(f.depths)-1] }

// open notes that one scope of the original has opened, and has become that many in the output.
func (f *function) open(scopes uint32) { f.depths = append(f.depths, f.depth()+scopes) }

func (f *function) end() {
	scopes := uint32(1)
	if len(f.depths) > 1 {
		scopes = f.depth() - f.depths[len(f.depths)-2]
	}
	f.raw(slices.Repeat([]byte{opEnd}, int(scopes))...)
	f.depths = f.depths[:len(f.depths)-1]
}

func (f *function) label(original uint32) uint32 {
	return f.depth() - f.depths[len(f.depths)-1-int(original)]
}

func (f *function) brTable(in instruction) {
	f.labels = f.module.labels(in, f.labels[:0])
	f.op(opBrTable, uint32(len(f.labels)-1))
	for _, label := range f.labels {
		f.u32(f.label(label))
	}
}

// loop opens a loop and charges its turns. A call, however rare, makes wazero
// spill the values that a loop carries on every turn, so the call stays outside:
//
//	loop  if fuel < 0 { refuel }
//	  loop  fuel -= cost  br_if (fuel < 0) to the outer loop
//	    …
func (f *function) loop(in instruction, l loop) {
	f.copy(in)
	if !l.repeats {
		f.open(1)
		return
	}
	f.op(opGlobalGet, f.fuel)
	f.refuelIfNegative()
	f.copy(in)
	f.add(f.fuel, -l.cost())
	f.op(opGlobalGet, f.fuel)
	f.i32(0)
	f.raw(opI32LtS)
	f.op(opBrIf, 1)
	f.open(2)
}

func (f *function) charge(cost int) {
	f.add(f.fuel, -cost)
	f.op(opGlobalGet, f.fuel)
	f.refuelIfNegative()
}

// chargeBulk charges by the count on top of the operand stack, and leaves it there.
func (f *function) chargeBulk(shift int) {
	f.op(opLocalTee, f.scratch)
	f.op(opGlobalGet, f.fuel)
	f.op(opLocalGet, f.scratch)
	f.i32(shift)
	f.raw(opI32ShrU, opI32Sub)
	f.op(opGlobalSet, f.fuel)
	f.op(opGlobalGet, f.fuel)
	f.refuelIfNegative()
}

func (f *function) add(global uint32, n int) {
	f.op(opGlobalGet, global)
	f.i32(n)
	f.raw(opI32Add)
	f.op(opGlobalSet, global)
}

func (f *function) refuelIfNegative() {
	f.i32(0)
	f.raw(opI32LtS, opIf, typeVoid)
	f.op(opCall, f.refuel)
	f.raw(opEnd)
}
