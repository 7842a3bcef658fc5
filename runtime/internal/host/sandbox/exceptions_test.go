package sandbox

import (
	"strings"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/host/rewrite"
	w "github.com/wasmpipe/wasmpipe/runtime/internal/host/wasmtest"
)

var exceptionLimits = Limits{Memory: 1 << 20, Stack: 1 << 20, Timeout: time.Minute}

// The instructions of both forms of exception handling. Those that open a block give one i32.
const (
	try, catchAll, throwRef w.Code = "\x06\x7f", "\x19", "\x0a"
	blockOfI32, blockOfExn  w.Code = "\x02\x7f", "\x02\x69"
)

func throw(tag uint32) w.Code { return w.Op(0x08, tag) }
func catch(tag uint32) w.Code { return w.Op(0x07, tag) }

// tryTable has one clause, of a kind from 0 (catch) to 3 (catch_all_ref).
func tryTable(clause ...uint32) w.Code { return "\x1f\x7f" + w.Op(1, clause...) }

func TestExceptions(t *testing.T) {
	m := w.New()
	number, other, wide := m.Tag(w.I32), m.Tag(), m.Tag(w.I32, w.I64)
	raise := m.Func(w.Func{Type: w.Sig(1, 1), Body: w.Seq(w.LocalGet(0), w.If(w.LocalGet(0), throw(number)), w.I32Const(100))})
	m.Table(1, 1)
	m.Elements(0, raise)
	nested := m.Func(w.Func{Type: w.Sig(1, 1), Body: w.Seq(w.LocalGet(0), w.I32Const(0), w.CallIndirect(m.Type(w.Sig(1, 1))), w.I32Const(1), w.I32Add)})
	work := w.LocalGet(0) + w.Call(nested)
	doubled := w.I32Const(2) + w.I32Mul
	cases := map[string]struct {
		body           w.Code
		calm, ofRaised uint32
	}{
		"catch":      {w.Seq(try, work, catch(other), w.I32Const(1), catch(number), doubled, w.End), 101, 14},
		"catch_all":  {w.Seq(try, work, catch(other), w.I32Const(1), catchAll, w.I32Const(2), w.End), 101, 2},
		"rethrow":    {w.Seq(try, try, work, catchAll, w.Op(0x09, 0), w.End, catch(number), w.End), 101, 7},
		"delegate":   {w.Seq(try, try, try, work, w.Op(0x18, 1), catchAll, w.I32Const(1), w.End, catch(number), w.End), 101, 7},
		"in a catch": {w.Seq(try, try, work, catch(number), doubled, throw(number), catchAll, w.I32Const(1), w.End, catch(number), w.End), 101, 14},
		"try_table":  {w.Seq(blockOfI32, tryTable(0, number, 0), work, w.End, w.Return, w.End, doubled), 101, 14},
		"throw_ref":  {w.Seq(blockOfI32, tryTable(0, number, 0), blockOfExn, tryTable(3, 0), work, w.End, w.Return, w.End, throwRef, w.End, w.End), 101, 7},
		"locals":     {w.Seq(try, w.I32Const(5), w.LocalGet(0), w.I32Const(9), w.LocalSet(0), w.Call(nested), w.I32Add, catchAll, w.LocalGet(0), w.End), 106, 9},
		"64 bits":    {w.Seq(try, w.LocalGet(0), w.I64Const(1<<40+3), throw(wide), catch(wide), w.Op(0xa7), w.I32Add, w.End), 3, 10},
	}
	for name, c := range cases {
		m.ExportFunc(name, w.Sig(1, 1), c.body)
	}
	m.ExportFunc("uncaught", w.Sig(1, 1), try, work, catch(other), w.I32Const(1), w.End)
	g := start(t, m.Bytes(), exceptionLimits)
	for name, c := range cases {
		if raised, calm := g.mustCall(t, name, 7), g.mustCall(t, name, 0); calm != c.calm || raised != c.ofRaised {
			t.Errorf("%s gave %d, and %d after an exception; want %d and %d", name, calm, raised, c.calm, c.ofRaised)
		}
	}
	if fault := g.mustFail(t, Trap, "uncaught", 7); !strings.Contains(fault.Stack, rewrite.UncaughtName) {
		t.Errorf("the stack is %q", fault.Stack)
	}
}

func TestAGuestCannotCatchItsLimits(t *testing.T) {
	m := w.New()
	tag := m.Tag()
	recurse := m.Func(w.Func{Type: w.Sig(0, 1), Body: w.Seq(try, w.Call(m.NextFunc()), catchAll, w.I32Const(1), w.End)})
	m.Export("recurse", recurse)
	m.ExportFunc("spin", w.Sig(0, 1), try, w.Spin, w.I32Const(0), catchAll, w.I32Const(1), w.End)
	m.ExportFunc("spin in a table", w.Sig(0, 0), w.Block(tryTable(2, 0), w.Spin, w.I32Const(0), w.End, w.Drop))
	m.ExportFunc("throw forever", w.Sig(0, 0), w.Loop(tryTable(2, 0), throw(tag), w.End, w.Drop))
	m.ExportFunc("call itself forever", w.Sig(0, 0), w.Op(0x12, m.NextFunc()))
	module := compile(t, m.Bytes())
	instantiate(t, module, exceptionLimits).mustFail(t, Stack, "recurse")
	for _, name := range []string{"spin", "spin in a table", "throw forever", "call itself forever"} {
		g := instantiate(t, module, exceptionLimits)
		g.SetTimeout(20 * time.Millisecond)
		g.mustFail(t, Timeout, name)
	}
}

func TestTailCallsAndExtendedConstants(t *testing.T) {
	m := w.New()
	sum := m.Global(w.I32, w.Seq(w.I32Const(6), w.I32Const(7), w.I32Mul))
	countdown := w.Seq(w.LocalGet(0), w.I32Eqz, w.If(w.GlobalGet(sum), w.Return), w.LocalGet(0), w.I32Const(1), w.I32Sub, w.Op(0x12, m.NextFunc()))
	m.ExportFunc("countdown", w.Sig(1, 1), countdown)
	if got := start(t, m.Bytes(), exceptionLimits).mustCall(t, "countdown", 1_000_000); got != 42 {
		t.Errorf("got %d", got)
	}
}
