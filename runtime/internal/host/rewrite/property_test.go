package rewrite

import (
	"bytes"
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tetratelabs/wazero"

	. "github.com/wasmpipe/wasmpipe/runtime/internal/host/wasmtest"
)

// generator writes random programs that end: every loop and function spends
// from a budget in a global, and returns when that is gone.
type generator struct {
	*rand.Rand
	m             *Module
	budget, trace uint32 // globals
	first, funcs  uint32
	pair          uint32 // a function with two results
}

const (
	generatedLocals = 4
	dispatchLocal   = 3
)

func (g *generator) local() uint32 { return g.Uint32N(generatedLocals) }

func (g *generator) spend() Code {
	return GlobalGet(g.budget) + I32Eqz + If(LocalGet(g.local()), Return) +
		GlobalGet(g.budget) + I32Const(1) + I32Sub + GlobalSet(g.budget)
}

// mark records in the trace that this place was reached.
func (g *generator) mark() Code {
	return GlobalGet(g.trace) + I32Const(31) + I32Mul + I32Const(g.Int32()) + I32Add + GlobalSet(g.trace)
}

func (g *generator) masked(mask int32, depth int) Code {
	return g.value(depth) + I32Const(mask) + I32And
}

func (g *generator) value(depth int) Code {
	if depth <= 0 {
		return []Code{I32Const(g.Int32() - 1<<30), LocalGet(g.local()), GlobalGet(g.trace), GlobalGet(g.budget)}[g.IntN(4)]
	}
	depth--
	switch g.IntN(10) {
	case 0:
		return g.value(depth) + Call(g.first+g.Uint32N(g.funcs))
	case 1:
		return g.value(depth) + g.masked(3, depth) + CallIndirect(g.m.Type(Sig(1, 1)))
	case 2:
		return g.masked(0xfff, depth) + I32Load(g.Uint32N(300))
	case 3:
		return g.value(depth) + Call(g.pair) + I32Sub
	case 4:
		return g.value(depth) + Call(0)
	case 5: // i32x4.splat, v128.const, i32x4.add, i32x4.extract_lane, with immediates that look like opcodes
		return g.value(depth) + Op(0xfd, 0x11) + Op(0xfd, 0x0c) + Code(bytes.Repeat([]byte{0x03, 0x10, 0x0b, 0x0f}, 4)) + Op(0xfd, 0xae) + Op(0xfd, 0x1b, 3)
	case 6: // a loop that carries a value on the operand stack
		return g.value(depth) + Op(opLoop, g.m.Type(Sig(1, 1))) + g.spend() + g.mark() + g.value(0) + I32Add +
			GlobalGet(g.budget) + I32Const(7) + I32And + BrIf(0) + End
	default:
		return g.value(depth) + g.value(depth) + []Code{I32Add, I32Sub, I32Mul, I32Xor}[g.IntN(4)]
	}
}

// statements may branch to any of that many labels, or out of the function.
func (g *generator) statements(depth int, labels uint32) (code Code) {
	for range 1 + g.IntN(3) {
		code += g.statement(depth-1, labels) + g.mark()
	}
	return code
}

func (g *generator) statement(depth int, labels uint32) Code {
	kinds := 13
	if depth <= 0 {
		kinds = 8
	}
	switch g.IntN(kinds) {
	case 0:
		return g.masked(0xfff, 1) + g.value(2) + I32Store(0)
	case 1:
		return g.masked(0xfff, 1) + g.masked(0xfff, 0) + g.masked(0x7fff, 1) + []Code{MemoryFill, MemoryCopy}[g.IntN(2)]
	case 2:
		return g.masked(3, 0) + RefFunc(g.first+g.Uint32N(g.funcs)) + g.masked(1, 0) + TableFill(0)
	case 3:
		return g.masked(1, 1) + If(Br(g.Uint32N(labels+1)))
	case 4:
		return Block(g.masked(3, 1), BrTable(g.Uint32N(labels+1), g.Uint32N(labels+1), 0))
	case 5:
		return g.value(1) + g.masked(15, 0) + I32Eqz + BrIf(labels) + Drop
	case 6, 7:
		return g.value(2) + LocalSet(g.local())
	case 8:
		return Block(g.statements(depth, labels+1))
	case 9:
		return g.masked(1, 1) + If(g.statements(depth, labels+1), Else, g.statements(depth, labels+1))
	case 10:
		return Loop(g.spend(), g.statements(depth, labels+1), g.masked(3, 0), BrIf(0))
	default:
		return g.dispatchLoop(depth, labels)
	}
}

// dispatchLoop has the shape of a function compiled by Go.
func (g *generator) dispatchLoop(depth int, labels uint32) Code {
	blocks := 2 + g.Uint32N(4)
	table := make([]uint32, blocks+1)
	for i := range table {
		table[i] = g.Uint32N(blocks)
	}
	code := LocalGet(dispatchLocal) + BrTable(table...)
	for open := blocks; open > 0; open-- {
		nested := 1 + g.Uint32N(3) // scopes that take the places of closed blocks
		jump := I32Const(g.Int32N(int32(blocks)+3)-1) + LocalSet(dispatchLocal-g.Uint32N(8)/7) + Br(open-1+nested)
		for range nested - 1 {
			jump = Block(jump) + g.mark()
		}
		code = Block(code) + g.spend() + g.statements(depth-1, labels+open) + g.masked(1, 0) + If(jump)
	}
	return Loop(code)
}

func generate(seed uint64) []byte {
	m := New()
	m.Import("env", "twice", Sig(1, 1))
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 1)), m: m, first: m.NextFunc(), funcs: 4}
	g.pair = g.first + g.funcs
	g.budget, g.trace = m.Global(I32, I32Const(0)), m.Global(I32, I32Const(1))
	for range g.funcs {
		m.Func(Func{Type: Sig(1, 1), Locals: []Locals{{Count: generatedLocals - 1, Type: I32}},
			Body: g.spend() + g.statements(3, 0) + g.value(2)})
	}
	m.ExportFunc("pair", Sig(1, 2), LocalGet(0), I32Const(5), LocalGet(0), I32Const(1), I32And, If(I32Const(1), I32Const(2), Return), Call(g.first))
	m.Start(m.ExportFunc("start", Sig(0, 0), I32Const(77), GlobalSet(g.trace)))
	m.ExportFunc("run", Sig(1, 2), I32Const(1000), GlobalSet(g.budget), LocalGet(0), Call(g.first), GlobalGet(g.trace))
	for at := int32(0xa000); at < 0xb000; at += 4 + g.Int32N(100) {
		m.Data(at-int32(seed%2)*g.Int32N(100), []byte{1, 2, byte(at), 4}[:g.IntN(5)]) // in order, or overlapping
	}
	m.Table(8, NoMax)
	m.Elements(0, g.first, g.first+1, g.first+2, g.first+3)
	m.RawElements(Op(4), I32Const(2), End, Op(2), RefFunc(0), End, RefFunc(g.first+2), End)
	m.Global(FuncRef, RefFunc(g.first))
	return m.Bytes()
}

// observe runs a generated module, and returns all that it computed and how often it ticked.
func observe(t *testing.T, wasm []byte) (results []uint64, memory []byte, ticks int) {
	t.Helper()
	ctx := context.Background()
	r := wazero.NewRuntime(ctx)
	defer r.Close(ctx)
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(r.NewHostModuleBuilder("env").NewFunctionBuilder().WithFunc(func(v uint32) uint32 { return 2 * v }).Export("twice").Instantiate(ctx))
	must(r.NewHostModuleBuilder(TickModule).NewFunctionBuilder().WithFunc(func() { ticks++ }).Export(TickName).Instantiate(ctx))
	guest, err := r.InstantiateWithConfig(ctx, wasm, wazero.NewModuleConfig().WithStartFunctions(StartName))
	must(guest, err)
	run := guest.ExportedFunction("run")
	for arg := range uint64(100) {
		got, err := run.Call(ctx, arg)
		must(got, err)
		results = append(results, uint64(uint32(got[0])), uint64(uint32(got[1])))
	}
	view, _ := guest.Memory().Read(0, guest.Memory().Size())
	return results, bytes.Clone(view), ticks
}

func TestRewrittenModulesComputeTheSame(t *testing.T) {
	ticks := 0
	for seed := range uint64(60) {
		original := generate(seed)
		rewritten, err := Rewrite(original, validate)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		want, wantMemory, _ := observe(t, original)
		got, gotMemory, n := observe(t, rewritten)
		if !slices.Equal(got, want) || !bytes.Equal(gotMemory, wantMemory) {
			t.Errorf("seed %d: the rewritten module computes something else", seed)
		}
		ticks += n
	}
	if ticks < 60 {
		t.Errorf("%d ticks are too few to show that they do no harm", ticks)
	}
}
