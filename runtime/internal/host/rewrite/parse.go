package rewrite

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

const (
	magic  = "\x00asm"
	header = magic + "\x01\x00\x00\x00"
)

// Section ids.
const (
	customSection = iota
	typeSection
	importSection
	functionSection
	tableSection
	memorySection
	globalSection
	exportSection
	startSection
	elementSection
	codeSection
	dataSection
	dataCountSection
	tagSection
	sectionCount
)

// Kinds of import and export.
const (
	kindFunction = 0
	kindTag      = 4
)

func sectionOrder() []byte {
	return []byte{typeSection, importSection, functionSection, tableSection, memorySection, tagSection, globalSection,
		exportSection, startSection, elementSection, dataCountSection, codeSection, dataSection, customSection}
}

// module is a parsed module. Its slices alias the input, in which parsing replaces the type exnref.
type module struct {
	wasm     []byte
	sections [sectionCount]section

	types     []signature
	imports   int      // all are functions
	funcTypes []uint32 // of imported, then defined functions
	tables    []table
	globals   int
	// globalTypes are those of the module's own globals.
	globalTypes []byte
	bodies      []body
	names       map[uint32]string

	// tags has the parameters of each.
	tags           [][]byte
	exports        []export
	usesExceptions bool

	addedTypes, addedGlobals additions
}

type export struct {
	name  []byte
	kind  byte
	index uint32
}

type section struct {
	content []byte // nil if absent
	offset  int    // of the original content in the module
	funcs   []span // where that holds function indexes, outside of code
}

type span struct{ start, end int }

type signature struct{ params, results []byte }

type table struct {
	refType     byte
	least, most uint32
}

type body struct {
	signature
	locals       int    // with the parameters
	declarations []byte // the vector that declares them
	code         reader
}

func parse(wasm []byte) *module {
	switch {
	case !bytes.HasPrefix(wasm, []byte(magic)) || len(wasm) < len(header):
		refuse(`not a WASM module: it does not begin with "\0asm" and a version`)
	case !bytes.HasPrefix(wasm, []byte(header)):
		refuse("not a WASM module of version 1: components and later versions are not supported")
	}
	limit(uint64(len(wasm)), maxModuleBytes, "bytes")
	m := &module{wasm: wasm, names: map[uint32]string{}}
	expected := sectionOrder()
	for r := (reader{wasm, len(header)}); r.more(); {
		id := r.byte()
		content := r.part()
		if id == customSection {
			if content.name() == "name" {
				m.parseNames(content)
			}
			continue
		}
		if id >= sectionCount {
			content.unsupported("section %d", id)
		}
		at := slices.Index(expected, id)
		if at < 0 {
			content.malformed("section %d is repeated or out of order", id)
		}
		expected = expected[at+1:]
		m.sections[id] = section{content: content.data[content.pos:], offset: content.pos}
		m.parseSection(id, &content)
		content.finish()
	}
	if defined := len(m.funcTypes) - m.imports; defined != len(m.bodies) {
		refuse("malformed WASM module: %d functions have %d bodies", defined, len(m.bodies))
	}
	return m
}

func (m *module) parseSection(id byte, r *reader) {
	s := &m.sections[id]
	each := func(item func()) {
		for range r.count() {
			item()
		}
	}
	switch id {
	case typeSection:
		each(func() {
			if r.byte() != typeFunc {
				r.unsupported("a type other than a function's")
			}
			m.types = append(m.types, signature{r.valueTypes(), r.valueTypes()})
		})
	case importSection:
		each(func() { m.parseImport(r) })
	case functionSection:
		each(func() { m.funcTypes = append(m.funcTypes, r.index(len(m.types), "type")) })
	case tableSection:
		each(func() { m.parseTable(r) })
	case memorySection:
		if n := r.count(); n > 1 {
			r.unsupported("several memories")
		} else if n == 1 {
			r.limits()
		}
	case tagSection:
		m.usesExceptions = true
		each(func() {
			r.zero("a tag that is not an exception's")
			m.tags = append(m.tags, m.types[r.index(len(m.types), "type")].params)
		})
	case globalSection:
		each(func() {
			m.globalTypes = append(m.globalTypes, r.valueType())
			r.byte()
			m.parseConstant(r, s)
			m.globals++
		})
		limit(uint64(m.globals), maxGlobals, "globals")
	case exportSection:
		each(func() { m.parseExport(r, s) })
	case startSection:
		m.parseFuncIndex(r, s)
	case elementSection:
		each(func() { m.parseElements(r, s) })
	case dataCountSection:
		r.u32()
	case codeSection:
		m.parseCode(r)
	case dataSection:
		each(func() {
			mode := r.index(3, "kind of data segment")
			if mode == 2 {
				r.index(1, "memory")
			}
			if mode != 1 {
				m.parseConstant(r, s)
			}
			r.part()
		})
	}
}

func (m *module) parseImport(r *reader) {
	from := r.name()
	name := r.name()
	if from == TickModule {
		refuse("it imports from %q, which is reserved for the host", from)
	}
	if r.byte() != kindFunction {
		refuse("it imports %.200q, which is not a function: a module must define its own memory, tables and globals", from+"."+name)
	}
	m.funcTypes = append(m.funcTypes, r.index(len(m.types), "type"))
	m.imports++
}

func (m *module) parseTable(r *reader) {
	t := table{refType: r.valueType()}
	t.least, t.most = r.limits()
	m.tables = append(m.tables, t)
	limit(uint64(len(m.tables)), maxTables, "or more tables")
	limit(m.tableEntries(), maxTableEntries, "table entries")
}

func (m *module) tableEntries() (n uint64) {
	for _, t := range m.tables {
		n += uint64(t.least)
	}
	return n
}

func (m *module) parseExport(r *reader, s *section) {
	e := export{name: r.bytes(r.count()), kind: r.byte()}
	switch e.kind {
	case kindFunction:
		e.index = m.parseFuncIndex(r, s)
	case 1, 2:
		e.index = r.u32()
	case 3:
		e.index = r.index(m.globals, "global")
	case kindTag:
		e.index = r.index(len(m.tags), "tag")
	default:
		r.unsupported("an export of kind %d", e.kind)
	}
	m.exports = append(m.exports, e)
}

func (m *module) parseFuncIndex(r *reader, s *section) uint32 {
	start := r.pos
	index := r.index(len(m.funcTypes), "function")
	s.funcs = append(s.funcs, span{start, r.pos})
	return index
}

func (m *module) parseConstant(r *reader, s *section) {
	for r.peek() != opEnd {
		switch op := r.peek(); op {
		case opRefFunc:
			r.byte()
			m.parseFuncIndex(r, s)
		case opGlobalGet:
			r.byte()
			r.index(m.globals, "global")
		case opRefNull:
			if m.decode(r, 0, 0).arg == typeV128 {
				r.unsupported("an exnref in a global or table")
			}
		case opI32Const, opI64Const, opF32Const, opF64Const, opVector, opI32Add, opI32Sub, opI32Mul, opI64Add, opI64Sub, opI64Mul:
			m.decode(r, 0, 0)
		default:
			r.unsupported("the instruction %#x in a constant", op)
		}
	}
	r.byte()
}

func (m *module) parseElements(r *reader, s *section) {
	const notActive, hasTable, hasExpressions = 1, 2, 4
	flags := r.index(8, "kind of element segment")
	if flags&notActive == 0 {
		if flags&hasTable != 0 {
			r.u32()
		}
		m.parseConstant(r, s)
	}
	switch {
	case flags&(notActive|hasTable) == 0:
	case flags&hasExpressions != 0:
		r.valueType()
	default:
		r.zero("an element kind other than functions")
	}
	for range r.count() {
		if flags&hasExpressions != 0 {
			m.parseConstant(r, s)
		} else {
			m.parseFuncIndex(r, s)
		}
	}
	limit(uint64(len(s.funcs)), maxTableEntries, "table elements")
}

func (m *module) parseCode(r *reader) {
	n := r.count()
	if defined := len(m.funcTypes) - m.imports; n != defined {
		r.malformed("%d functions have %d bodies", defined, n)
	}
	var (
		allLocals uint64
		code      []instruction
	)
	for _, typeIndex := range m.funcTypes[m.imports:] {
		b := body{signature: m.types[typeIndex], code: r.part()}
		start := b.code.pos
		locals := uint64(len(b.params))
		for range b.code.count() {
			locals += uint64(b.code.u32())
			b.code.valueType()
		}
		allLocals += locals
		limit(locals, maxLocals, "locals in one function")
		limit(allLocals, maxModuleLocals, "or more locals")
		b.locals = int(locals)
		b.declarations = m.wasm[start:b.code.pos]
		code = m.decodeBody(b, code[:0]) // to refuse what is unsupported by name, ahead of the validator
		m.bodies = append(m.bodies, b)
	}
}

// parseNames takes what function names it can: by the specification, a malformed
// name section does not make a module invalid.
func (m *module) parseNames(r reader) {
	defer func() {
		if p := recover(); p != nil {
			_ = p.(refusal)
		}
	}()
	for r.more() {
		if id, names := r.byte(), r.part(); id == functionNames {
			for range names.count() {
				if index, name := names.u32(), names.name(); int(index) < len(m.funcTypes) && utf8.ValidString(name) {
					m.names[index] = name
				}
			}
		}
	}
}

// functionNames is the id of that part of the name section.
const functionNames = 1
