package rewrite

import (
	"slices"
	"strconv"
)

// injection holds the indexes of what is added to a module. The tick import
// goes after the other imports, so every defined function moves up by one.
type injection struct {
	*module
	fuel   uint32 // global
	refuel uint32 // function

	funcRefs map[uint32]uint32 // the global that holds each function's reference
}

// additions are items for the end of a section's vector.
type additions struct {
	items writer
	count uint32
}

// instrument replaces the module's sections with their rewritten form.
func (m *module) instrument() {
	j := &injection{module: m, refuel: uint32(len(m.funcTypes)) + 1, funcRefs: map[uint32]uint32{}}
	for id := range m.sections {
		j.renumber(&m.sections[id])
	}
	j.fuel = j.addCounter(turns)
	m.exportStart()

	var tick, refuel writer
	tick.sized([]byte(TickModule))
	tick.sized([]byte(TickName))
	void := j.addType(signature{})
	tick.op(kindFunction, void)
	refuel.u32(void)
	m.sections[importSection].extend(additions{tick, 1})
	m.sections[functionSection].extend(additions{refuel, 1})

	m.sections[codeSection].content = j.code()
	m.storeAdditions()
	m.sections[tableSection].content = m.cappedTables()
	m.sections[dataSection].content = m.joinedData()
	m.sections[customSection].content = j.nameSection()
}

// exportStart turns the start section into the export StartName.
func (m *module) exportStart() {
	function := m.sections[startSection].content
	if function == nil {
		return
	}
	var export writer
	export.sized([]byte(StartName))
	export.raw(kindFunction)
	export.raw(function...)
	m.sections[exportSection].extend(additions{export, 1})
	m.sections[startSection].content = nil
}

func (m *module) encode() []byte {
	size := len(header)
	for _, s := range m.sections {
		size += len(s.content) + 6
	}
	w := append(make(writer, 0, size), header...)
	for _, id := range sectionOrder() {
		if content := m.sections[id].content; content != nil {
			w.raw(id)
			w.sized(content)
		}
	}
	return w
}

func (s *section) extend(a additions) {
	r := reader{data: s.content}
	count := a.count
	if r.more() {
		count += r.u32()
	}
	var w writer
	w.u32(count)
	s.content = slices.Concat(w, r.data[r.pos:], a.items)
}

func (j *injection) funcIndex(original uint32) uint32 {
	if int(original) < j.imports {
		return original
	}
	return original + 1
}

func (j *injection) renumber(s *section) {
	if len(s.funcs) == 0 {
		return
	}
	var w writer
	r := reader{j.wasm, s.offset}
	for _, index := range s.funcs {
		w.raw(j.wasm[r.pos:index.start]...)
		r.pos = index.start
		w.u32(j.funcIndex(r.u32()))
	}
	s.content = append(w, j.wasm[r.pos:s.offset+len(s.content)]...)
}

func (m *module) addType(s signature) uint32 {
	w := &m.addedTypes.items
	w.raw(typeFunc)
	w.sized(s.params)
	w.sized(s.results)
	m.addedTypes.count++
	return uint32(len(m.types)) + m.addedTypes.count - 1
}

func (m *module) addGlobal(definition writer) uint32 {
	m.addedGlobals.items.raw(append(definition, opEnd)...)
	m.addedGlobals.count++
	return uint32(m.globals) + m.addedGlobals.count - 1
}

const mutable = 1

func (m *module) addCounter(initial int) uint32 {
	w := writer{typeI32, mutable}
	w.i32(initial)
	return m.addGlobal(w)
}

// storeAdditions follows the last addType and addGlobal.
func (m *module) storeAdditions() {
	m.sections[typeSection].extend(m.addedTypes)
	m.sections[globalSection].extend(m.addedGlobals)
}

// funcRef returns a constant global to read in place of a ref.func, for which
// wazero allocates host memory each time and never frees it.
func (j *injection) funcRef(function uint32) uint32 {
	global, ok := j.funcRefs[function]
	if !ok {
		const constant = 0
		w := writer{typeFuncRef, constant}
		w.op(opRefFunc, j.funcIndex(function))
		global = j.addGlobal(w)
		j.funcRefs[function] = global
		limit(uint64(len(j.funcRefs)), maxGlobals, "or more functions named by ref.func")
	}
	return global
}

// cappedTables gives each table a maximum: its share of the entries left over.
func (m *module) cappedTables() []byte {
	if len(m.tables) == 0 {
		return nil
	}
	share := uint32(maxTableEntries-m.tableEntries()) / uint32(len(m.tables))
	var w writer
	w.u32(uint32(len(m.tables)))
	for _, t := range m.tables {
		const hasMaximum = 1
		w.raw(t.refType, hasMaximum)
		w.u32(t.least)
		w.u32(min(t.most, t.least+share))
	}
	return w
}

// nameSection names every defined function, if need be by its original index.
func (j *injection) nameSection() []byte {
	var names writer
	names.u32(uint32(len(j.bodies)) + 1)
	for index := uint32(j.imports); int(index) < len(j.funcTypes); index++ {
		name := j.names[index]
		if name == "" {
			name = "$" + strconv.Itoa(int(index))
		}
		names.u32(j.funcIndex(index))
		names.sized([]byte(name))
	}
	names.u32(j.refuel)
	names.sized([]byte(RefuelName))

	var w writer
	w.sized([]byte("name"))
	w.raw(functionNames)
	w.sized(names)
	return w
}
