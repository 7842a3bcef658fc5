package sandbox

import (
	"testing"
	"time"

	"github.com/rs/zerolog"

	w "github.com/wasmpipe/wasmpipe/runtime/internal/host/wasmtest"
)

// BenchmarkOverhead runs the same work with and without the rewriter's checks.
func BenchmarkOverhead(b *testing.B) {
	compare := func(wasm []byte, names ...string) {
		original, rewritten := instantiate(b, unbounded(b, wasm), Limits{}), start(b, wasm, Limits{Timeout: time.Hour})
		for _, name := range names {
			run := func(g *guest) func(*testing.B) {
				return func(b *testing.B) { g.mustCall(b, name, uint32(b.N)) }
			}
			b.Run(name+"/original", run(original))
			b.Run(name+"/rewritten", run(rewritten))
		}
	}
	compare(goGuest(b), "scan", "cut", "match", "recode")

	// Code as C and Rust compilers shape it.
	m := w.New()
	countDown := w.LocalGet(0) + w.I32Const(1) + w.I32Sub + w.LocalTee(0) + w.BrIf(0)
	m.Export("sum", m.Func(w.Func{Type: w.Sig(1, 1), Locals: []w.Locals{{Count: 2, Type: w.I32}}, Body: w.Loop(w.I32Const(200), w.LocalSet(2),
		w.Loop(w.LocalGet(1), w.LocalGet(2), w.I32Load8U(0), w.I32Add, w.LocalSet(1), w.LocalGet(2), w.I32Const(1), w.I32Sub, w.LocalTee(2), w.BrIf(0)),
		countDown) + w.LocalGet(1)}))
	fib := m.NextFunc()
	less := func(n int32) w.Code { return w.LocalGet(0) + w.I32Const(n) + w.I32Sub + w.Call(fib) }
	m.ExportFunc("", w.Sig(1, 1), w.LocalGet(0), w.I32Const(2), w.I32LtU, w.If(w.LocalGet(0), w.Return), less(1), less(2), w.I32Add)
	m.ExportFunc("fib", w.Sig(1, 0), w.Loop(w.I32Const(10), w.Call(fib), w.Drop, countDown))
	compare(m.Bytes(), "sum", "fib")
}

func BenchmarkCall(b *testing.B) {
	m := w.New()
	m.ExportFunc("f", w.Sig(1, 1), w.LocalGet(0))
	f := start(b, m.Bytes(), Limits{Timeout: time.Second}).Func("f")
	b.ReportAllocs()
	for b.Loop() {
		if _, err := f.Call(1); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkStart compiles and instantiates a Go module.
func BenchmarkStart(b *testing.B) {
	src := source(goGuest(b))
	load := func(b *testing.B, dir string) {
		e := NewEngine(dir, zerolog.Nop())
		defer e.Close()
		m, err := e.Compile(src)
		if err != nil {
			b.Fatal(err)
		}
		instantiate(b, m, Limits{})
	}
	b.Run("cold", func(b *testing.B) {
		for b.Loop() {
			load(b, b.TempDir())
		}
	})
	b.Run("warm", func(b *testing.B) {
		dir := b.TempDir()
		load(b, dir)
		for b.Loop() {
			load(b, dir)
		}
	})
}
