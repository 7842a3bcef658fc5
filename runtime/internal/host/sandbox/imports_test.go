package sandbox

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	w "github.com/wasmpipe/wasmpipe/runtime/internal/host/wasmtest"
)

func TestRefusedModules(t *testing.T) {
	importing := func(module, name string) []byte {
		m := w.New()
		m.Import(module, name, w.Sig(3, 0))
		return m.Bytes()
	}
	e := NewEngine("", zerolog.Nop())
	defer e.Close()
	for want, wasm := range map[string][]byte{
		"not a WASM module":          []byte("#!/bin/sh\n"),
		"invalid WASM module":        running(w.I32Add),
		`memory as "memory"`:         new(w.Module).Bytes(),
		"built for a newer ABI":      importing("wasmpipe", "snapshot"),
		`unknown function "env.foo"`: importing("env", "foo"),
		"as (i32, i32, i32) -> (), but its type is (i32, i32) -> ()": importing("wasmpipe", "answer"),
		`"wasi_snapshot_preview1.fd_write" as`:                       importing(wasiModule, "fd_write"),
	} {
		if _, err := e.Compile(source(wasm)); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "test.wasm") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestHostImports(t *testing.T) {
	m := w.New()
	receive, answer, call := m.Import("wasmpipe", "receive", w.Sig(1, 0)), m.Import("wasmpipe", "answer", w.Sig(2, 0)), m.Import("wasmpipe", "call", w.Sig(4, 1))
	service := w.I32Const(0) + w.I32Const(0) + w.I32Const(0) + w.I32Const(0) + w.Call(call)
	m.ExportFunc("echo", w.Sig(1, 0), w.LocalGet(0), w.Call(receive), w.LocalGet(0), w.I32Const(4), w.Call(answer))
	m.ExportFunc("serve", w.Sig(0, 1), service, w.Drop, service)
	m.ExportFunc("wide", w.Type{Params: []byte{w.I64}})
	module := compile(t, m.Bytes())
	if params, results, ok := module.Export("echo"); params != 1 || results != 0 || !ok {
		t.Errorf("echo: %d, %d, %v", params, results, ok)
	}

	g := instantiate(t, module, Limits{})
	if g.Func("wide") != nil || g.Func("absent") != nil {
		t.Error("found a function that cannot be called")
	}
	if g.mustCall(t, "echo", 100); g.answer != "hell" {
		t.Errorf("answered %q", g.answer)
	}
	g.service = func() int32 { return -2 }
	serve := g.Func("serve")
	if n := testing.AllocsPerRun(100, func() {
		if got, err := serve.Call(); int32(got) != -2 || err != nil {
			t.Errorf("got %d, %v", got, err)
		}
	}); n != 0 {
		t.Errorf("%v allocations in a call", n)
	}
	garbage := errors.New("garbage")
	g.service = func() int32 { panic(garbage) }
	if fault := g.mustFail(t, Aborted, "serve"); !errors.Is(&fault, garbage) || fault.Message != "garbage" || fault.Stack != "wasmpipe.call\nserve" {
		t.Errorf("got %#v", fault)
	}

	const timeout = 200 * time.Millisecond
	g = instantiate(t, module, Limits{Timeout: timeout})
	g.service = func() int32 { g.Uncharged(func() { time.Sleep(timeout) }); return 0 }
	g.mustCall(t, "serve")
	g.service = func() int32 { time.Sleep(timeout); return 0 }
	g.mustFail(t, Timeout, "serve")

	g = instantiate(t, module, Limits{})
	g.Interrupt(garbage)
	g.Interrupt(errors.New("later"))
	if fault := g.mustFail(t, Aborted, "echo", 0); !errors.Is(&fault, garbage) {
		t.Errorf("got %#v", fault)
	}
	g = instantiate(t, module, Limits{})
	module.Close()
	g.mustFail(t, Aborted, "echo", 0)
}

// wasiCall returns a module whose "run" calls a WASI function, with data at address 0.
func wasiCall(name string, data []byte, args ...int32) []byte {
	m := w.New()
	m.Memory(4096, w.NoMax)
	f := m.Import(wasiModule, name, w.Sig(len(args), 1))
	m.Data(0, data)
	var push w.Code
	for _, arg := range args {
		push += w.I32Const(arg)
	}
	m.ExportFunc("run", w.Sig(0, 1), push, w.Call(f))
	return m.Bytes()
}

func words(values ...uint32) []byte {
	out, _ := binary.Append(nil, binary.LittleEndian, values)
	return out
}

func TestWASICannotOutlastTheDeadline(t *testing.T) {
	sleep := wasiCall("poll_oneoff", words(0, 0, 0, 0, 1, 0, 0, 1<<20, 0, 0, 0, 0), 0, 100, 1, 200)
	for name, wasm := range map[string][]byte{
		"sleep":  sleep,
		"random": wasiCall("random_get", nil, 0, 1<<28),
		"write":  wasiCall("fd_write", slices.Repeat(words(0, 1<<28), 1000), 1, 0, 1000, 0),
	} {
		t.Run(name, func(t *testing.T) { start(t, wasm, Limits{Timeout: time.Millisecond}).mustFail(t, Timeout, "run") })
	}
	g := start(t, sleep, Limits{})
	time.AfterFunc(brief, func() { g.Interrupt(errors.New("stop")) })
	g.mustFail(t, Aborted, "run")

	for want, wasm := range map[uint32][]byte{
		errnoInval:  wasiCall("poll_oneoff", nil, 0, 0, 1<<22, 0),
		errnoNotsup: wasiCall("fd_renumber", nil, 1, 1<<30),
	} {
		if got := start(t, wasm, Limits{}).mustCall(t, "run"); got != want {
			t.Errorf("got errno %d, want %d", got, want)
		}
	}
}

func TestOutputComesInBoundedLines(t *testing.T) {
	long := strings.Repeat("x", maxLine)
	text := "one\r\n\n" + long + "\n" + long + "y\nunfinished"
	g := start(t, wasiCall("fd_write", append(words(16, 2, 18, uint32(len(text)-2)), text...), 2, 0, 2, 0), Limits{})
	g.mustCall(t, "run")
	g.Close()
	if want := []string{"one", "", long, long, "y", "unfinished"}; !slices.Equal(g.lines, want) {
		t.Errorf("got %.20q", g.lines)
	}
}
