package rewrite

// Opcodes.
const (
	opUnreachable        = 0x00
	opNop                = 0x01
	opBlock              = 0x02
	opLoop               = 0x03
	opIf                 = 0x04
	opElse               = 0x05
	opEnd                = 0x0b
	opBr                 = 0x0c
	opBrIf               = 0x0d
	opBrTable            = 0x0e
	opReturn             = 0x0f
	opCall               = 0x10
	opCallIndirect       = 0x11
	opReturnCall         = 0x12
	opReturnCallIndirect = 0x13
	opDrop               = 0x1a
	opSelect             = 0x1b
	opSelectTyped        = 0x1c
	opLocalGet           = 0x20
	opLocalSet           = 0x21
	opLocalTee           = 0x22
	opGlobalGet          = 0x23
	opGlobalSet          = 0x24
	opTableGet           = 0x25
	opTableSet           = 0x26
	opFirstLoad          = 0x28
	opLastStore          = 0x3e
	opMemorySize         = 0x3f
	opMemoryGrow         = 0x40
	opI32Const           = 0x41
	opI64Const           = 0x42
	opF32Const           = 0x43
	opF64Const           = 0x44
	opFirstNumeric       = 0x45
	opI32Eq              = 0x46
	opI32LtS             = 0x48
	opI32Add             = 0x6a
	opI32Sub             = 0x6b
	opI32Mul             = 0x6c
	opI64Add             = 0x7c
	opI64Sub             = 0x7d
	opI64Mul             = 0x7e
	opI32Or              = 0x72
	opI32ShrU            = 0x76
	opLastNumeric        = 0xc4
	opRefNull            = 0xd0
	opRefIsNull          = 0xd1
	opRefFunc            = 0xd2
	opMisc               = 0xfc
	opVector             = 0xfd
)

// Opcodes of exception handling. Compilers still emit the older form, from opTry to opCatchAll.
const (
	opThrow    = 0x08
	opThrowRef = 0x0a
	opTryTable = 0x1f
	opTry      = 0x06
	opCatch    = 0x07
	opRethrow  = 0x09
	opDelegate = 0x18
	opCatchAll = 0x19
)

// Opcodes after opMisc. Those below these are conversions.
const (
	miscMemoryInit = iota + 8
	miscDataDrop
	miscMemoryCopy
	miscMemoryFill
	miscTableInit
	miscElemDrop
	miscTableCopy
	miscTableGrow
	miscTableSize
	miscTableFill
)

type instruction struct {
	span
	op byte
	// arg is the index or label, the value of an i32.const, the type of a
	// call_indirect, or the opcode after opMisc.
	arg uint32
}

// decodeBody appends the instructions of a function, with its final end, to code.
func (m *module) decodeBody(b body, code []instruction) []instruction {
	r := &b.code
	for depth := 1; depth > 0; {
		in := m.decode(r, b.locals, depth)
		switch in.op {
		case opBlock, opLoop, opIf, opTry, opTryTable:
			depth++
		case opEnd, opDelegate:
			depth--
		}
		code = append(code, in)
	}
	r.finish()
	return code
}

// decode reads one instruction, where that many locals and labels exist. It
// checks every index that could reach an injected item, whatever the validator
// does, and refuses padded opcodes, which an engine might cut up differently.
func (m *module) decode(r *reader, locals, labels int) instruction {
	in := instruction{span: span{start: r.pos}}
	in.op = r.byte()
	switch in.op {
	case opUnreachable, opNop, opElse, opEnd, opReturn, opDrop, opSelect, opRefIsNull:
	case opBlock, opLoop, opIf:
		m.decodeBlockType(r)
	case opTry, opTryTable, opCatch, opCatchAll, opDelegate, opThrow, opThrowRef, opRethrow:
		m.usesExceptions = true
		in.arg = m.decodeExceptional(r, in.op, labels)
	case opBr, opBrIf:
		in.arg = r.index(labels, "label")
	case opBrTable:
		for range r.count() + 1 {
			r.index(labels, "label")
		}
	case opCall, opReturnCall, opRefFunc:
		in.arg = r.index(len(m.funcTypes), "function")
	case opCallIndirect, opReturnCallIndirect:
		in.arg = r.index(len(m.types), "type")
		r.u32()
	case opSelectTyped:
		if r.byte() != 1 {
			r.malformed("select without exactly one type")
		}
		r.valueType()
	case opLocalGet, opLocalSet, opLocalTee:
		in.arg = r.index(locals, "local")
	case opGlobalGet, opGlobalSet:
		in.arg = r.index(m.globals, "global")
	case opTableGet, opTableSet:
		r.u32()
	case opMemorySize, opMemoryGrow:
		r.zero("several memories")
	case opI32Const:
		in.arg = uint32(r.s33())
	case opI64Const:
		r.leb(10)
	case opF32Const:
		r.bytes(4)
	case opF64Const:
		r.bytes(8)
	case opRefNull:
		in.arg = uint32(r.valueType())
		m.usesExceptions = m.usesExceptions || in.arg == typeV128
	case opMisc:
		in.arg = r.miscInstruction()
	case opVector:
		r.vectorInstruction()
	case 0xfe:
		r.unsupported("atomic instructions")
	default:
		if in.op >= opFirstLoad && in.op <= opLastStore {
			r.memoryArgument()
		} else if in.op < opFirstNumeric || in.op > opLastNumeric {
			r.unsupported("the instruction %#x", in.op)
		}
	}
	in.end = r.pos
	return in
}

// decodeBlockType returns the block's parameters.
func (m *module) decodeBlockType(r *reader) (params []byte) {
	switch first := r.peek(); {
	case first == typeVoid:
		r.byte()
	case first > typeVoid && first < 0x80:
		r.valueType()
	default:
		index := r.s33()
		if index < 0 || index >= int64(len(m.types)) {
			r.malformed("unknown block type %d", index)
		}
		return m.types[index].params
	}
	return nil
}

// decodeExceptional reads the operands of an instruction of exception handling, and returns its tag or label.
func (m *module) decodeExceptional(r *reader, op byte, labels int) uint32 {
	switch op {
	case opTry:
		m.decodeBlockType(r)
	case opTryTable:
		m.decodeBlockType(r)
		m.decodeCatches(r, labels)
	case opCatch, opThrow:
		return r.index(len(m.tags), "tag")
	case opRethrow:
		return r.index(labels, "label")
	case opDelegate:
		return r.index(labels-1, "label")
	}
	return 0
}

// catch is a clause of a try_table.
type catch struct {
	isAll, givesRef bool
	tag, label      uint32
}

func (m *module) decodeCatches(r *reader, labels int) (catches []catch) {
	for range r.count() {
		kind := r.index(4, "kind of catch")
		c := catch{isAll: kind&2 != 0, givesRef: kind&1 != 0}
		if !c.isAll {
			c.tag = r.index(len(m.tags), "tag")
		}
		c.label = r.index(labels, "label")
		catches = append(catches, c)
	}
	return catches
}

// zero reads a byte that only a later feature lets be anything else.
func (r *reader) zero(feature string) {
	if r.byte() != 0 {
		r.unsupported("%s", feature)
	}
}

func (r *reader) memoryArgument() {
	if alignment := r.u32(); alignment >= 64 {
		r.unsupported("several memories")
	}
	r.u32()
}

func (r *reader) miscInstruction() uint32 {
	op := r.byte()
	switch op {
	case miscMemoryInit:
		r.u32()
		r.zero("several memories")
	case miscMemoryCopy:
		r.zero("several memories")
		r.zero("several memories")
	case miscMemoryFill:
		r.zero("several memories")
	case miscTableInit, miscTableCopy:
		r.u32()
		r.u32()
	case miscDataDrop, miscElemDrop, miscTableGrow, miscTableSize, miscTableFill:
		r.u32()
	default:
		if op > miscTableFill {
			r.unsupported("the instruction 0xfc %#x", op)
		}
	}
	return uint32(op)
}

func (r *reader) vectorInstruction() {
	switch op := r.byte(); {
	case op >= 0x80:
		if r.byte() != 1 {
			r.unsupported("relaxed SIMD, or a padded opcode")
		}
	case op <= 0x0b, op == 0x5c, op == 0x5d: // loads and store
		r.memoryArgument()
	case op == 0x0c, op == 0x0d: // const, shuffle
		r.bytes(16)
	case op >= 0x15 && op <= 0x22: // extract or replace a lane
		r.byte()
	case op >= 0x54 && op <= 0x5b: // load or store a lane
		r.memoryArgument()
		r.byte()
	}
}

// labels appends the labels of a br_table, with the default last, to dst.
func (m *module) labels(brTable instruction, dst []uint32) []uint32 {
	r := reader{m.wasm, brTable.start + 1}
	for range r.count() + 1 {
		dst = append(dst, r.u32())
	}
	return dst
}

// bulkShift says, for an instruction whose last operand is a count of bytes or
// table entries, how far to shift that count to get its cost. Others get 0.
func (in instruction) bulkShift() int {
	if in.op == opMisc {
		switch in.arg {
		case miscMemoryInit, miscMemoryCopy, miscMemoryFill:
			return 7
		case miscTableInit, miscTableCopy, miscTableFill:
			return 4
		}
	}
	return 0
}
