// Package wasmtest builds tiny WASM modules for tests, so that they need no
// tool but Go. It checks nothing: a test can build an invalid module too.
//
//	m := wasmtest.New()
//	answer := m.Import("wasmpipe", "answer", wasmtest.Sig(2, 0))
//	m.Data(16, []byte("hello"))
//	m.ExportFunc("greet", wasmtest.Sig(0, 0), wasmtest.I32Const(16), wasmtest.I32Const(5), wasmtest.Call(answer))
//	wasm := m.Bytes()
package wasmtest

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// Value types.
const (
	I32       byte = 0x7f
	I64       byte = 0x7e
	F32       byte = 0x7d
	F64       byte = 0x7c
	V128      byte = 0x7b
	FuncRef   byte = 0x70
	ExternRef byte = 0x6f
)

// NoMax leaves a memory or table without a maximum size.
const NoMax = -1

// Type is a function's signature.
type Type struct{ Params, Results []byte }

// Sig returns the signature with that many i32 parameters and results.
func Sig(params, results int) Type {
	return Type{bytes.Repeat([]byte{I32}, params), bytes.Repeat([]byte{I32}, results)}
}

// Locals declares Count locals of one type.
type Locals struct {
	Count uint32
	Type  byte
}

// Func defines a function. Its Name, if any, shows in stack traces.
type Func struct {
	Name   string
	Type   Type
	Locals []Locals
	Body   Code // without the final end
}

// Module is a module being built. The zero value is an empty one.
type Module struct {
	types, imports, funcs, tables, memories, globals vector
	tags, exports, elements, bodies, data, names     vector
	start, custom                                    []byte
}

// New returns a module with one page of memory, exported as "memory".
func New() *Module {
	m := &Module{}
	m.Memory(1, NoMax)
	m.ExportMemory("memory")
	return m
}

// Type returns the index of a signature, adding it if it is new.
func (m *Module) Type(t Type) uint32 {
	entry := slices.Concat([]byte{0x60}, sized(t.Params), sized(t.Results))
	if i := slices.IndexFunc(m.types, func(e []byte) bool { return bytes.Equal(e, entry) }); i >= 0 {
		return uint32(i)
	}
	return m.types.add(entry)
}

// Import imports a function and returns its index. Imports come before functions.
func (m *Module) Import(module, name string, t Type) uint32 {
	if len(m.funcs) > 0 {
		panic("wasmtest: Import after Func")
	}
	return m.imports.add(sized([]byte(module)), sized([]byte(name)), []byte{0}, leb(m.Type(t)))
}

// NextFunc returns the index that the next function will get, for recursion.
func (m *Module) NextFunc() uint32 { return uint32(len(m.imports) + len(m.funcs)) }

// Func adds a function and returns its index.
func (m *Module) Func(f Func) uint32 {
	index := m.NextFunc()
	m.funcs.add(leb(m.Type(f.Type)))
	var locals vector
	for _, l := range f.Locals {
		locals.add(leb(l.Count), []byte{l.Type})
	}
	m.bodies.add(sized(slices.Concat(locals.bytes(), []byte(f.Body+End))))
	if f.Name != "" {
		m.names.add(leb(index), sized([]byte(f.Name)))
	}
	return index
}

// Export exports a function.
func (m *Module) Export(name string, function uint32) {
	m.exports.add(sized([]byte(name)), []byte{0}, leb(function))
}

// ExportFunc adds a function without locals, exports it and returns its index.
func (m *Module) ExportFunc(name string, t Type, body ...Code) uint32 {
	index := m.Func(Func{Name: name, Type: t, Body: Seq(body...)})
	m.Export(name, index)
	return index
}

// Memory sets the size of the memory, in pages of 64 KiB.
func (m *Module) Memory(minPages uint32, maxPages int) {
	m.memories = vector{limits(minPages, maxPages)}
}

// ExportMemory exports the memory.
func (m *Module) ExportMemory(name string) { m.exports.add(sized([]byte(name)), []byte{2, 0}) }

// Table adds a table of function references and returns its index.
func (m *Module) Table(minSize uint32, maxSize int) uint32 {
	return m.tables.add([]byte{FuncRef}, limits(minSize, maxSize))
}

// Elements puts functions into table 0 at offset.
func (m *Module) Elements(offset int32, functions ...uint32) {
	var list vector
	for _, f := range functions {
		list.add(leb(f))
	}
	m.RawElements(Op(0), I32Const(offset), End, Code(list.bytes()))
}

// RawElements adds an element segment that is already encoded.
func (m *Module) RawElements(segment ...Code) { m.elements.add([]byte(Seq(segment...))) }

// Global adds a mutable global and returns its index.
func (m *Module) Global(valueType byte, initial Code) uint32 {
	return m.globals.add([]byte{valueType, 1}, []byte(initial+End))
}

// Tag adds a kind of exception that carries values of those types, and returns its index.
func (m *Module) Tag(params ...byte) uint32 {
	return m.tags.add([]byte{0}, leb(m.Type(Type{Params: params})))
}

// Data puts content into memory at offset.
func (m *Module) Data(offset int32, content []byte) {
	m.data.add([]byte{0}, []byte(I32Const(offset)+End), sized(content))
}

// Start names the function that runs on instantiation.
func (m *Module) Start(function uint32) { m.start = leb(function) }

// Custom adds a custom section.
func (m *Module) Custom(name string, content []byte) {
	m.custom = append(m.custom, customSection(name, content)...)
}

// Bytes encodes the module.
func (m *Module) Bytes() []byte {
	out := []byte("\x00asm\x01\x00\x00\x00")
	const globalID, startID, tagID = 6, 8, 13
	for id, v := range []vector{1: m.types, m.imports, m.funcs, m.tables, m.memories, m.globals, m.exports, 9: m.elements, m.bodies, m.data} {
		if id == globalID && len(m.tags) > 0 {
			out = append(out, section(tagID, m.tags.bytes())...)
		}
		if id == startID && m.start != nil {
			out = append(out, section(startID, m.start)...)
		} else if len(v) > 0 {
			out = append(out, section(byte(id), v.bytes())...)
		}
	}
	if len(m.names) > 0 {
		out = append(out, customSection("name", section(1, m.names.bytes()))...)
	}
	return append(out, m.custom...)
}

type vector [][]byte

func (v *vector) add(parts ...[]byte) uint32 {
	*v = append(*v, slices.Concat(parts...))
	return uint32(len(*v) - 1)
}

func (v vector) bytes() []byte { return append(leb(uint32(len(v))), slices.Concat(v...)...) }

func section(id byte, content []byte) []byte { return append([]byte{id}, sized(content)...) }

func customSection(name string, content []byte) []byte {
	return section(0, append(sized([]byte(name)), content...))
}

func limits(minSize uint32, maxSize int) []byte {
	if maxSize == NoMax {
		return append([]byte{0}, leb(minSize)...)
	}
	return slices.Concat([]byte{1}, leb(minSize), leb(uint32(maxSize)))
}

func sized(b []byte) []byte { return append(leb(uint32(len(b))), b...) }

func leb(v uint32) []byte { return binary.AppendUvarint(nil, uint64(v)) }
