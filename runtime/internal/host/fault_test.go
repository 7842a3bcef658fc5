package host

import (
	"strings"
	"testing"

	w "github.com/wasmpipe/wasmpipe/runtime/internal/host/wasmtest"
)

// panics prints a line, and traps in a function named explode.
func (s *script) panics() w.Code {
	const vector = 60_000
	s.Data(vector, []byte("\x70\xea\x00\x00\x0b\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00last words\n"))
	write := w.I32Const(2) + w.I32Const(vector) + w.I32Const(1) + w.I32Const(vector+8) + w.Call(s.writeImport) + w.Drop
	return write + w.Call(s.Func(w.Func{Name: "explode", Body: w.Unreachable}))
}

func TestFaultBeforeTheFirstBatchShowsStackAndOutput(t *testing.T) {
	h := newTestHost(t)
	check := func(when string, err error) {
		if err == nil || !strings.Contains(err.Error(), "explode") || !strings.Contains(err.Error(), "last words") {
			t.Errorf("%s: got %v", when, err)
		}
	}
	s := newScript()
	_, err := h.NewGroup().Configure(specOf(t, h, s.save(t, s.panics(), ""), "/", `{}`))
	check("configuring", err)

	s = newScript()
	s.ExportFunc("_initialize", w.Sig(0, 0), s.panics())
	_, err = h.Load(s.save(t, "", ""), "")
	check("initializing", err)

	s = newScript()
	s.Start(s.Func(w.Func{Body: s.panics()}))
	_, err = h.Load(s.save(t, "", ""), "")
	check("starting", err)
}
