package rewrite

import (
	"maps"
	"slices"
)

// Exception handling is compiled to plain control flow here, and not left to wazero, which copies the whole
// stack on entering each try_table, forgets what locals were set since, and lets an exnref outlive its memory.
//
// A throw stores the exception in two globals and returns. After each call that may have thrown, the caller
// looks at one of them, and goes to its innermost handler or returns in turn. So a try costs nothing, and a
// trap, which is how the host ends a guest that is out of time or stack, passes every handler.

// UncaughtName is the function in which an exception that leaves an export becomes a trap, as stack traces show it.
const UncaughtName = "uncaught exception"

// Opcodes after opVector.
const (
	vectorConst      = 0x0c
	vectorExtractI32 = 0x1b // each type's replace_lane follows its extract_lane
	vectorExtractI64 = 0x1d
	vectorExtractF32 = 0x1f
	vectorExtractF64 = 0x21
	vectorBytes      = 16
)

// lane is the place of one of a tag's values in the v128 that holds an exception. The first i32 is the tag's index plus 1.
type lane struct {
	valueType, extract, index byte
}

// lanesOf gives a 64-bit value the upper half, and each 32-bit one the lowest lane that is left.
func lanesOf(params []byte) (lanes []lane) {
	next, end := byte(1), byte(4)
	for _, t := range params {
		switch t {
		case typeI32, typeF32:
			lanes = append(lanes, lane{t, map[byte]byte{typeI32: vectorExtractI32, typeF32: vectorExtractF32}[t], next})
			next++
		case typeI64, typeF64:
			lanes = append(lanes, lane{t, map[byte]byte{typeI64: vectorExtractI64, typeF64: vectorExtractF64}[t], 1})
			end -= 2
		default:
			end = 0
		}
		if next > end {
			refuse("it has a tag whose exceptions carry more than 12 bytes of numbers, which is the limit")
		}
	}
	return lanes
}

// lowering holds the indexes of what is added to a module that uses exceptions.
type lowering struct {
	*module
	// thrown is a global that holds the tag's index plus 1 while an exception is on its way, and otherwise 0.
	thrown uint32
	// exception is a global that holds that exception.
	exception uint32
	lanes     [][]lane
	mayThrow  []bool
	// handlerTypes has, by their parameters, the types of blocks that give no results.
	handlerTypes map[string]uint32
	// declarations are those of the added functions, and code has every body.
	declarations, code additions
}

// withoutExceptions returns a module that does the same in WebAssembly 2.0.
func (m *module) withoutExceptions() *module {
	l := &lowering{module: m, mayThrow: m.findThrowers(), handlerTypes: map[string]uint32{}}
	for _, params := range m.tags {
		l.lanes = append(l.lanes, lanesOf(params))
	}
	l.thrown = m.addCounter(0)
	exception := writer{typeV128, mutable}
	exception.zero(typeV128)
	l.exception = m.addGlobal(exception)

	var code []instruction
	for _, b := range m.bodies {
		code = m.decodeBody(b, code[:0])
		l.addBody(l.lower(b, code))
	}
	l.guardEntries()
	m.sections[functionSection].extend(l.declarations)
	m.sections[codeSection] = section{}
	m.sections[codeSection].extend(l.code)
	m.storeAdditions()
	m.sections[tagSection] = section{}

	lowered := parse(m.encode())
	lowered.names = m.names
	return lowered
}

// findThrowers says for each function whether an exception may come out of it.
func (m *module) findThrowers() []bool {
	callers := make([][]uint32, len(m.funcTypes))
	var found []uint32
	var code []instruction
	for i, b := range m.bodies {
		function := uint32(m.imports + i)
		code = m.decodeBody(b, code[:0])
		for _, in := range code {
			switch in.op {
			case opThrow, opThrowRef, opRethrow, opCallIndirect, opReturnCallIndirect:
				found = append(found, function)
			case opCall, opReturnCall:
				callers[in.arg] = append(callers[in.arg], function)
			}
		}
	}
	mayThrow := make([]bool, len(m.funcTypes))
	for len(found) > 0 {
		function := found[len(found)-1]
		found = found[:len(found)-1]
		if !mayThrow[function] {
			mayThrow[function] = true
			found = append(found, callers[function]...)
		}
	}
	return mayThrow
}

// guardEntries has the exports and the start section trap at an exception that nothing caught. It drops the exports of tags.
func (l *lowering) guardEntries() {
	uncaught := l.addFunction(l.addType(signature{}), UncaughtName, writer{0, opUnreachable, opEnd})
	guards := map[uint32]uint32{}
	guard := func(function uint32) uint32 {
		if l.mayThrow[function] && guards[function] == 0 {
			guards[function] = l.addGuard(function, uncaught)
		}
		return max(function, guards[function])
	}
	var exports additions
	for _, e := range l.exports {
		if e.kind == kindFunction {
			e.index = guard(e.index)
		}
		if e.kind != kindTag {
			exports.items.sized(e.name)
			exports.items.op(e.kind, e.index)
			exports.count++
		}
	}
	l.sections[exportSection] = section{}
	l.sections[exportSection].extend(exports)
	if start := (reader{data: l.sections[startSection].content}); start.more() {
		var w writer
		w.u32(guard(start.u32()))
		l.sections[startSection].content = w
	}
	// An export used to let ref.func name its function, so a declarative segment now does.
	const declarative = 3
	declared := writer{declarative, kindFunction}
	declared.u32(uint32(len(guards)))
	for _, function := range slices.Sorted(maps.Keys(guards)) {
		declared.u32(function)
	}
	l.sections[elementSection].extend(additions{declared, 1})
}

func (l *lowering) addGuard(function, uncaught uint32) uint32 {
	body := writer{0} // no locals
	for param := range l.types[l.funcTypes[function]].params {
		body.op(opLocalGet, uint32(param))
	}
	body.op(opCall, function)
	body.op(opGlobalGet, l.thrown)
	body.raw(opIf, typeVoid)
	body.op(opCall, uncaught)
	body.raw(opEnd, opEnd)
	return l.addFunction(l.funcTypes[function], GuardName, body)
}

// GuardName is the function that stands around an export of a module that uses exceptions.
const GuardName = "wasmpipe:guard"

func (l *lowering) addFunction(typeIndex uint32, name string, body writer) uint32 {
	l.declarations.items.u32(typeIndex)
	l.declarations.count++
	l.addBody(body)
	l.funcTypes = append(l.funcTypes, typeIndex)
	index := uint32(len(l.funcTypes) - 1)
	l.names[index] = name
	return index
}

func (l *lowering) addBody(body writer) {
	l.code.items.sized(body)
	l.code.count++
}

// zero writes a constant of a type.
func (w *writer) zero(valueType byte) {
	switch valueType {
	case typeI32:
		w.raw(opI32Const, 0)
	case typeI64:
		w.raw(opI64Const, 0)
	case typeF32:
		w.raw(opF32Const, 0, 0, 0, 0)
	case typeF64:
		w.raw(opF64Const, 0, 0, 0, 0, 0, 0, 0, 0)
	case typeV128:
		w.raw(opVector, vectorConst)
		w.raw(make([]byte, vectorBytes)...)
	default:
		w.raw(opRefNull, valueType)
	}
}
