package rewrite

import "slices"

// On amd64, wazero 1.12 gives a select between floats the wrong result when an operand has been spilled, as across a
// call. So each becomes a select between integers with the same bits. A select does not say its type, which is
// therefore followed on the operand stack.

// unknown is the type of a value whose origin was not followed: the result of a vector or table instruction, or what lay below one.
const unknown = 0

// Opcodes that keep a value's bits and change its type.
const (
	opI32ReinterpretF32 = 0xbc
	opI64ReinterpretF64 = 0xbd
	opF32ReinterpretI32 = 0xbe
	opF64ReinterpretI64 = 0xbf
)

// typeStack holds the types on top of one function's operand stack.
type typeStack struct {
	*module
	locals, types []byte
	blocks        []openBlock
}

type openBlock struct {
	signature
	// below is the stack under the block's own values.
	below []byte
}

func (s *typeStack) begin(m *module, b body) {
	s.module = m
	s.locals = append(s.locals[:0], b.params...)
	r := reader{data: b.declarations}
	for range r.count() {
		count := r.u32()
		s.locals = append(s.locals, slices.Repeat([]byte{r.byte()}, int(count))...)
	}
	s.types = nil
	s.blocks = append(s.blocks[:0], openBlock{})
}

func (s *typeStack) replace(count int, results ...byte) {
	s.types = append(s.types[:max(0, len(s.types)-count)], results...)
}

// selected returns the type of the values that a select chooses between.
func (s *typeStack) selected(in instruction) byte {
	if in.op == opSelectTyped {
		return s.wasm[in.end-1]
	}
	top := len(s.types)
	return slices.Max(append([]byte{unknown}, s.types[max(0, top-3):max(0, top-1)]...))
}

func (s *typeStack) step(in instruction) {
	switch op := in.op; {
	case op == opBlock || op == opLoop || op == opIf:
		s.open(in)
	case op == opElse:
		s.types = slices.Clone(s.blocks[len(s.blocks)-1].params)
	case op == opEnd:
		block := s.blocks[len(s.blocks)-1]
		s.blocks = s.blocks[:len(s.blocks)-1]
		s.types = append(block.below, block.results...)
	case op == opCall:
		callee := s.module.types[s.funcTypes[in.arg]]
		s.replace(len(callee.params), callee.results...)
	case op == opCallIndirect:
		callee := s.module.types[in.arg]
		s.replace(len(callee.params)+1, callee.results...)
	case op == opSelect || op == opSelectTyped:
		s.replace(3, s.selected(in))
	case op == opLocalGet:
		s.replace(0, s.locals[in.arg])
	case op == opLocalTee:
		s.replace(1, s.locals[in.arg])
	case op == opGlobalGet:
		s.replace(0, s.globalTypes[in.arg])
	case op == opDrop || op == opLocalSet || op == opGlobalSet || op == opBrIf:
		s.replace(1)
	case op >= opFirstLoad && op <= opLastNumeric:
		s.stepNumeric(op)
	case op == opMisc && in.arg < miscMemoryInit:
		s.replace(1, []byte{typeI32, typeI64}[in.arg/4])
	case op != opNop:
		s.types = s.types[:0]
	}
}

func (s *typeStack) open(in instruction) {
	if in.op == opIf {
		s.replace(1)
	}
	var block signature
	switch r := (reader{s.wasm, in.start + 1}); {
	case r.peek() == typeVoid:
	case r.peek() > typeVoid && r.peek() < 0x80:
		block.results = []byte{r.byte()}
	default:
		block = s.module.types[r.s33()]
	}
	s.replace(len(block.params))
	s.blocks = append(s.blocks, openBlock{block, s.types})
	s.types = slices.Clone(block.params)
}

// numericRuns describes the opcodes from opFirstLoad to opLastNumeric. Each run ends at its last, and stores have no result.
var numericRuns = []struct{ last, operands, result byte }{
	{0x28, 1, typeI32}, {0x29, 1, typeI64}, {0x2a, 1, typeF32}, {0x2b, 1, typeF64}, {0x2f, 1, typeI32}, {0x35, 1, typeI64}, // loads
	{0x3e, 2, unknown}, {0x3f, 0, typeI32}, {0x40, 1, typeI32}, // stores, memory.size and memory.grow
	{0x41, 0, typeI32}, {0x42, 0, typeI64}, {0x43, 0, typeF32}, {0x44, 0, typeF64}, // constants
	{0x45, 1, typeI32}, {0x4f, 2, typeI32}, {0x50, 1, typeI32}, {0x66, 2, typeI32}, // comparisons
	{0x69, 1, typeI32}, {0x78, 2, typeI32}, {0x7b, 1, typeI64}, {0x8a, 2, typeI64}, // arithmetic
	{0x91, 1, typeF32}, {0x98, 2, typeF32}, {0x9f, 1, typeF64}, {0xa6, 2, typeF64},
	{0xab, 1, typeI32}, {0xb1, 1, typeI64}, {0xb6, 1, typeF32}, {0xbb, 1, typeF64}, // conversions
	{0xbc, 1, typeI32}, {0xbd, 1, typeI64}, {0xbe, 1, typeF32}, {0xbf, 1, typeF64}, {0xc1, 1, typeI32}, {0xc4, 1, typeI64},
}

func (s *typeStack) stepNumeric(op byte) {
	for _, run := range numericRuns {
		if op > run.last {
			continue
		}
		s.replace(int(run.operands))
		if run.result != unknown {
			s.replace(0, run.result)
		}
		return
	}
}

// selectByBits writes a select. It uses the added locals: an i32, an i64 and another i32.
func (f *function) selectByBits(in instruction) {
	toBits, fromBits, second := byte(opI64ReinterpretF64), byte(opF64ReinterpretI64), f.scratch+1
	switch f.stack.selected(in) {
	case typeF32:
		toBits, fromBits, second = opI32ReinterpretF32, opF32ReinterpretI32, f.scratch+2
	case typeF64:
	default:
		f.copy(in)
		return
	}
	f.op(opLocalSet, f.scratch)
	f.raw(toBits)
	f.op(opLocalSet, second)
	f.raw(toBits)
	f.op(opLocalGet, second)
	f.op(opLocalGet, f.scratch)
	f.raw(opSelect, fromBits)
}
