package sandbox

import (
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"

	w "github.com/wasmpipe/wasmpipe/runtime/internal/host/wasmtest"
)

const brief = 20 * time.Millisecond

// running returns a module that exports body as "run", its function 0.
func running(body ...w.Code) []byte {
	m := w.New()
	m.Memory(256, w.NoMax)
	m.Table(1<<16, w.NoMax)
	m.ExportFunc("run", w.Sig(0, 0), body...)
	return m.Bytes()
}

func forever(body ...w.Code) w.Code { return w.Loop(w.Seq(body...), w.Br(0)) }

// allocated returns the bytes of Go heap that f takes, freed or not.
func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestEndlessWorkTimesOutInLittleMemory(t *testing.T) {
	tree := w.New() // 2^60 calls, without a loop or recursion
	callee := tree.Func(w.Func{})
	for range 60 {
		callee = tree.Func(w.Func{Body: w.Call(callee) + w.Call(callee)})
	}
	tree.Export("run", callee)

	zero := w.I32Const(0)
	for name, wasm := range map[string][]byte{
		"spin":        running(w.Spin),
		"br_table":    running(w.Loop(zero, w.BrTable(0, 0))),
		"long turns":  running(forever(w.Code(strings.Repeat(string(zero+zero+w.I32Load(0)+w.I32Store(4)), 5000)))),
		"memory.fill": running(forever(zero, zero, w.I32Const(1<<24), w.MemoryFill)),
		"memory.copy": running(forever(zero, w.I32Const(1), w.I32Const(1<<23), w.MemoryCopy)),
		"memory.grow": running(forever(w.I32Const(1), w.MemoryGrow, w.Drop)),
		"table.fill":  running(forever(zero, w.RefNull, w.I32Const(1<<16), w.TableFill(0))),
		"table.grow":  running(forever(w.RefNull, w.I32Const(1<<16), w.TableGrow(0), w.Drop)),
		"ref.func":    running(forever(zero, w.RefFunc(0), w.TableSet(0))),
		"call tree":   tree.Bytes(),
	} {
		t.Run(name, func(t *testing.T) {
			g := start(t, wasm, Limits{Memory: 32 << 20, Timeout: brief})
			if n := allocated(func() { g.mustFail(t, Timeout, "run") }); n > 32<<20 {
				t.Errorf("the host allocated %d bytes", n)
			}
		})
	}
}

// Without preemption this test hangs: only another goroutine can end the guest.
func TestSpinningGuestLetsGoRun(t *testing.T) {
	for _, procs := range []int{1, 2} {
		g := start(t, running(w.Spin), Limits{})
		stop := errors.New("stop")
		old := runtime.GOMAXPROCS(procs)
		go func() {
			time.Sleep(brief)
			runtime.GC()
			g.Interrupt(stop)
		}()
		fault := g.mustFail(t, Aborted, "run")
		runtime.GOMAXPROCS(old)
		if !errors.Is(&fault, stop) || fault.Stack != "run" {
			t.Errorf("got %#v", fault)
		}
	}
}

func TestTrapNamesFunctionsAndEndsTheInstance(t *testing.T) {
	m := w.New()
	inner := m.Func(w.Func{Name: "pkg.(*T).inner", Type: w.Sig(1, 2), Body: w.Unreachable})
	unnamed := m.Func(w.Func{Body: w.I32Const(0) + w.Call(inner) + w.Drop + w.Drop})
	m.ExportFunc("run", w.Sig(0, 0), w.Call(unnamed))
	m.ExportFunc("fine", w.Sig(0, 0))
	g := start(t, m.Bytes(), Limits{})
	fault := g.mustFail(t, Trap, "run")
	if fault.Message != "the guest trapped: unreachable" || fault.Stack != "pkg.(*T).inner\n$1\nrun" {
		t.Errorf("got %#v", fault)
	}
	g.mustFail(t, Trap, "fine")
}

func TestEndlessRecursionUsesLittleStack(t *testing.T) {
	const values = 2000
	var load, store, push, add w.Code
	for i := range uint32(values) {
		load += w.I32Const(0) + w.Op(0xfd, 0, 0, 16*i) + w.LocalSet(i)     // v128.load
		store += w.I32Const(0) + w.LocalGet(i) + w.Op(0xfd, 0x0b, 0, 16*i) // v128.store
		push += w.I32Const(0) + w.I32Load(4*i)
		add += w.I32Add
	}
	for name, f := range map[string]w.Func{
		"direct":        {Body: w.Call(0)},
		"indirect":      {Body: w.I32Const(0) + w.CallIndirect(0)},
		"large locals":  {Locals: []w.Locals{{Count: values, Type: w.V128}}, Body: load + w.Call(0) + store},
		"deep operands": {Body: w.I32Const(0) + w.I32Const(0) + push + w.Call(0) + add + w.I32Store(0)},
	} {
		t.Run(name, func(t *testing.T) {
			m := w.New()
			f.Name = "run"
			m.Export("run", m.Func(f))
			m.Table(1, 1)
			m.Elements(0, 0)
			g := start(t, m.Bytes(), Limits{Stack: 4 << 20})
			var fault Fault
			n := allocated(func() { fault = g.mustFail(t, Stack, "run") })
			t.Log(n>>10, "KiB")
			// wazero doubles its stack, so this is twice the size that it reached.
			if n > 32<<20 || !strings.HasPrefix(fault.Stack, "run\nrun\n") || len(fault.Stack) > 1000 {
				t.Errorf("allocated %d bytes, with stack %q", n, fault.Stack)
			}
		})
	}
}

// A function with much code and a small frame, as an interpreter's is.
func TestStackLimitCountsRealFrames(t *testing.T) {
	m := w.New()
	bulk := w.Code(strings.Repeat(string(w.I32Const(0)+w.Drop), 30_000))
	deeper := w.LocalGet(0) + w.If(w.LocalGet(0), w.I32Const(1), w.I32Sub, w.Call(0))
	m.ExportFunc("run", w.Sig(1, 0), bulk, deeper)
	module := compile(t, m.Bytes())
	instantiate(t, module, Limits{Stack: 4 << 20}).mustCall(t, "run", 10_000)
	instantiate(t, module, Limits{Stack: MaxStack}).mustCall(t, "run", 400_000)
	if fault := instantiate(t, module, Limits{Stack: 1 << 20}).mustFail(t, Stack, "run", 400_000); !strings.Contains(fault.Message, "1MiB") {
		t.Error(fault)
	}
}

func TestCallThatPassesTheStackLimitIsTheOneThatFails(t *testing.T) {
	m := w.New()
	m.ExportFunc("run", w.Sig(1, 0), w.LocalGet(0), w.If(w.LocalGet(0), w.I32Const(1), w.I32Sub, w.Call(0)))
	start(t, m.Bytes(), Limits{Stack: 64 << 10}).mustFail(t, Stack, "run", 20_000) // too few calls for a tick
}

func TestStackIsBoundedWhileStarting(t *testing.T) {
	m := w.New()
	m.Start(m.Func(w.Func{Name: "start", Body: w.Call(0)}))
	_, err := compile(t, m.Bytes()).Instantiate(Limits{Stack: 1 << 20}, &guest{})
	if fault := wantFault(t, err, Stack); !strings.Contains(fault.Message, "1MiB") {
		t.Error(fault)
	}
}

func TestMemoryLimit(t *testing.T) {
	m := w.New()
	m.ExportFunc("grow", w.Sig(0, 0), w.Loop(w.I32Const(1), w.MemoryGrow, w.I32Const(-1), w.I32Ne, w.BrIf(0)))
	m.ExportFunc("hog", w.Sig(0, 0), w.I32Const(1000), w.MemoryGrow, w.Drop, w.Unreachable)
	m.ExportFunc("trap", w.Sig(0, 0), w.Unreachable)
	module := compile(t, m.Bytes())

	g := instantiate(t, module, Limits{Memory: 1<<20 + 5})
	g.mustCall(t, "grow")
	if _, ok := g.Bytes(1<<20-1, 1); !ok || g.MemorySize() != 1<<20 {
		t.Errorf("grew to %d bytes", g.MemorySize())
	}
	for _, r := range [][2]uint32{{1 << 20, 1}, {1<<32 - 1, 2}} {
		if _, ok := g.Bytes(r[0], r[1]); ok {
			t.Errorf("got a view of %v", r)
		}
	}
	g.mustFail(t, Trap, "trap") // it had coped with the refusal
	g.Close()
	if _, ok := g.Bytes(0, 1); ok {
		t.Error("got a view after Close")
	}

	if fault := instantiate(t, module, Limits{Memory: 1 << 20}).mustFail(t, Memory, "hog"); !strings.Contains(fault.Message, "1MiB") {
		t.Error(fault)
	}
	_, err := module.Instantiate(Limits{Memory: 1000}, &guest{})
	wantFault(t, err, Memory)
}

func TestStartingIsBounded(t *testing.T) {
	section, export := w.New(), w.New()
	section.Start(section.Func(w.Func{Body: w.Spin}))
	export.ExportFunc("_initialize", w.Sig(0, 0), w.Spin)
	for _, wasm := range [][]byte{section.Bytes(), export.Bytes()} {
		_, err := compile(t, wasm).Instantiate(Limits{Timeout: brief}, &guest{})
		wantFault(t, err, Timeout)
	}
}
