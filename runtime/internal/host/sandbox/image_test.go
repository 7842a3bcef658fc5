package sandbox

import (
	"bytes"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/internal/host/wasmtest"
)

func TestInstancesSeeNothingOfEachOthersData(t *testing.T) {
	const size = 6 * pageSize
	data := bytes.Repeat([]byte("data"), size/4)
	m := wasmtest.New()
	m.Memory(8, -1)
	m.Data(0, data)
	module := compile(t, m.Bytes())
	want := append(bytes.Clone(data), make([]byte, 2*pageSize)...)
	for i := range 4 {
		g := instantiate(t, module, Limits{})
		memory, _ := g.Bytes(0, 8*pageSize)
		if !bytes.Equal(memory, want) {
			t.Fatalf("instance %d does not start with the module's data", i)
		}
		clear(memory)
		memory[len(memory)-1] = 1
		dropZeroPages(&g.memory.region)
		if bytes.Count(memory, []byte{0}) != len(memory)-1 {
			t.Fatalf("giving back pages changed the memory of instance %d", i)
		}
	}
}
