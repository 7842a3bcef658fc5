package sandbox

import (
	"testing"

	w "github.com/wasmpipe/wasmpipe/runtime/internal/host/wasmtest"
)

func TestASelectOfFloatsIsRightAcrossACall(t *testing.T) {
	for name, c := range map[string]struct {
		float               byte
		fromInt, toInt, sub byte
	}{"f32": {w.F32, 0xb2, 0xa8, 0x93}, "f64": {w.F64, 0xb7, 0xaa, 0xa1}} {
		m := w.New()
		subtract := m.Func(w.Func{Type: w.Type{Params: []byte{c.float, c.float}, Results: []byte{c.float}}, Body: w.Seq(w.LocalGet(0), w.LocalGet(1), w.Op(c.sub))})
		three := w.I32Const(3) + w.Op(c.fromInt)
		operands := w.Seq(w.LocalGet(0), w.Op(c.fromInt), w.LocalTee(2), w.LocalGet(2), three, w.Call(subtract))
		forms := map[string]w.Code{
			"plain":      w.Seq(operands, w.LocalGet(1), w.Select),
			"typed":      w.Seq(operands, w.LocalGet(1), w.Op(0x1c, 1, uint32(c.float))),
			"by a block": w.Seq(operands, "\x02\x7f", w.LocalGet(1), w.Br(0), w.End, w.Select),
		}
		for form, code := range forms {
			m.Export(form, m.Func(w.Func{Type: w.Sig(2, 1), Locals: []w.Locals{{Count: 1, Type: c.float}}, Body: code + w.Op(c.toInt)}))
		}
		g := start(t, m.Bytes(), Limits{})
		for form := range forms {
			if first, second := g.mustCall(t, form, 10, 1), g.mustCall(t, form, 10, 0); first != 10 || second != 7 {
				t.Errorf("%s, %s: got %d and %d, want 10 and 7", name, form, first, second)
			}
		}
	}
}
