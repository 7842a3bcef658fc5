package service

import (
	"math/rand/v2"
	"testing"

	"github.com/wasmpipe/wasmpipe/abi"
)

// A Path that holds only a handle names the same field, but takes the long way.
func TestTheShortWayEditsAsTheLongWayDoes(t *testing.T) {
	operands := []any{"text", "", "x\xff", 7, of(abi.Number, "1.50"), of(abi.Number, "01"), nil, array(1), path("b")}
	run := func(seed uint64, spell func(handle raw) raw) string {
		random := rand.New(rand.NewPCG(seed, 0))
		r := newRig(t, abi.Filter).begin(`{"a":1}`, `{"b":2}`, `{}`)
		var fields []raw
		for _, name := range []string{"a", "b", "a", "b", "[a][c]", "@timestamp", "%{b}"} {
			fields = append(fields, r.handle("field.compile", name))
		}
		fields = append(fields, r.handle("template.compile", "a", "text"), of(abi.Handle, words(0)), of(abi.Handle, words(99)))
		var edits raw
		for range 1 + random.IntN(5) {
			index := []uint32{0, 0, 1, 1, 2, 2, 3, all}[random.IntN(8)]
			if op := []abi.Op{abi.OpSet, abi.OpSet, abi.OpSet, abi.OpAdd, abi.OpDrop, abi.OpClone}[random.IntN(6)]; op > abi.OpAdd {
				edits = append(edits, edit(op, index)...)
			} else {
				edits = append(edits, edit(op, index, spell(fields[random.IntN(len(fields))]), operands[random.IntN(len(operands))])...)
			}
		}
		if random.IntN(10) == 0 {
			edits = edits[:len(edits)-1]
		}
		return violation(func() { r.apply(edits) }) + r.state()
	}
	for seed := range uint64(3000) {
		if short, long := run(seed, func(h raw) raw { return h }), run(seed, func(h raw) raw { return path(h) }); short != long {
			t.Fatalf("seed %d gives %s, but by the long way %s", seed, short, long)
		}
	}
}
