package rewrite

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"

	. "github.com/wasmpipe/wasmpipe/runtime/internal/host/wasmtest"
)

func validate(wasm []byte) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%v", p)
		}
	}()
	ctx := context.Background()
	r := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter())
	defer r.Close(ctx)
	_, err = r.CompileModule(ctx, wasm)
	return err
}

func build(edit func(*Module)) []byte {
	m := New()
	edit(m)
	return m.Bytes()
}

func withBody(body ...Code) []byte {
	return build(func(m *Module) { m.ExportFunc("f", Sig(0, 0), body...) })
}

func withLocals(funcs int, count uint32) []byte {
	return build(func(m *Module) {
		for range funcs {
			m.Func(Func{Locals: []Locals{{Count: count, Type: I64}}})
		}
	})
}

func withTables(n int, size uint32) []byte {
	return build(func(m *Module) {
		for range n {
			m.Table(size, NoMax)
		}
	})
}

// The validator here accepts anything: these refusals must not depend on it.
func TestRefusals(t *testing.T) {
	for name, c := range map[string]struct {
		wasm []byte
		want string
	}{
		"empty":             {nil, "not a WASM module"},
		"text":              {[]byte("(module (func))"), "not a WASM module"},
		"component":         {[]byte("\x00asm\x0d\x00\x01\x00"), "components"},
		"truncated":         {withBody(Nop)[:20], "malformed"},
		"huge count":        {[]byte(header + "\x01\x05\xff\xff\xff\xff\x0f"), "runs past the end"},
		"repeated section":  {[]byte(header + "\x01\x01\x00\x01\x01\x00"), "repeated or out of order"},
		"imported memory":   {[]byte(header + "\x02\x08\x01\x01a\x01b\x02\x00\x01"), `"a.b", which is not a function`},
		"shared memory":     {[]byte(header + "\x05\x04\x01\x03\x01\x01"), "shared"},
		"injected callee":   {withBody(Op(0x12, 1)), "unknown function 1"},
		"atomics":           {withBody(Op(0xfe, 3, 0)), "atomic"},
		"exceptions":        {withBody(Op(0x08, 0)), "unknown tag 0"},
		"stray catch":       {withBody(Op(0x19)), "outside a try"},
		"relaxed SIMD":      {withBody(Op(0xfd, 0x100)), "relaxed SIMD"},
		"code after end":    {withBody(End, Spin), "extra bytes"},
		"injected global":   {withBody(I32Const(1), GlobalSet(0)), "unknown global 0"},
		"injected function": {withBody(Call(1)), "unknown function 1"},
		"injected local":    {withBody(LocalGet(0), Drop), "unknown local 0"},
		"injected label":    {withBody(Br(1)), "unknown label 1"},
		"injected export":   {build(func(m *Module) { m.Export("f", 0) }), "unknown function 0"},
		"injected element":  {build(func(m *Module) { m.Elements(0, 0) }), "unknown function 0"},
		"injected import":   {build(func(m *Module) { m.Import(TickModule, TickName, Sig(1, 0)) }), "reserved"},
		"huge table":        {withTables(1, 1<<27), "table entries, above the limit"},
		"large tables":      {withTables(3, maxTableEntries/2), "table entries, above the limit"},
		"many tables":       {withTables(maxTables+1, 0), "tables, above the limit"},
		"huge locals":       {withLocals(1, 1<<31), "locals in one function"},
		"many locals":       {withLocals(100, maxLocals), "locals, above the limit"},
	} {
		_, err := Rewrite(c.wasm, func([]byte) error { return nil })
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestValidatorSeesTheOriginalCode(t *testing.T) {
	wasm, verdict := build(func(m *Module) { m.Func(Func{Body: Spin}) }), errors.New("no")
	_, err := Rewrite(wasm, func(seen []byte) error {
		if !bytes.Equal(seen, wasm) {
			t.Errorf("validated %x, want %x", seen, wasm)
		}
		return verdict
	})
	if !errors.Is(err, verdict) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyFunctionNamesAreKept(t *testing.T) {
	out, err := Rewrite(build(func(m *Module) {
		m.Func(Func{Name: "kept"})
		m.Custom(".debug_info", []byte("dropped"))
		m.Custom("name", []byte("\x01\x7fbroken"))
	}), validate)
	if err != nil || !bytes.Contains(out, []byte("kept")) || bytes.Contains(out, []byte("dropped")) {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestSmallLeavesAndForwardJumpsAreFree(t *testing.T) {
	jump := func(to int32, label uint32) Code { return I32Const(to) + LocalSet(0) + Br(label) }
	dispatch := func(body Code) Code { return Loop(Block(Block(LocalGet(0), BrTable(0, 1)), body)) }
	for body, want := range map[Code]Code{
		LocalGet(0) + Drop:   LocalGet(0) + Drop,
		dispatch(jump(1, 1)): dispatch(jump(1, 0)),
	} {
		out, err := Rewrite(build(func(m *Module) { m.ExportFunc("f", Sig(1, 0), body) }), validate)
		if err != nil || !bytes.Contains(out, []byte(Op(1)+Op(I32)+want+End)) {
			t.Errorf("%x became %x, %v", body, out, err)
		}
	}
}

// FuzzRewrite checks that no input crashes the rewriter, and that valid modules stay valid.
func FuzzRewrite(f *testing.F) {
	f.Add(generate(1))
	f.Add(withBody(Spin))
	f.Add(withTables(2, 3))
	f.Add(withBody(I32Const(0), I32Const(0), MemorySize, MemoryFill, Call(0), Return))
	f.Add(build(func(m *Module) { m.Data(1, []byte("data")) }))
	f.Fuzz(func(t *testing.T, wasm []byte) {
		input := bytes.Clone(wasm)
		_, _ = Rewrite(wasm, func([]byte) error { return nil })
		out, err := Rewrite(wasm, validate)
		if !bytes.Equal(wasm, input) {
			t.Fatal("the input was changed")
		}
		if err == nil {
			if err := validate(out); err != nil {
				t.Fatalf("the output is invalid: %v", err)
			}
		}
	})
}
