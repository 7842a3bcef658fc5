package rewrite

import (
	"fmt"
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/internal/host/wasmtest"
)

func TestDataIsJoinedInAnyOrderUnlessItOverlaps(t *testing.T) {
	for want, offsets := range map[string][]int32{
		"[{1 [7 7 0 7 7 7 7]} {200 [7 7]}]": {4, 6, 200, 1},
		"[{1 [7 7]} {2 [7 7]} {6 [7 7]}]":   {2, 6, 1},
	} {
		m := wasmtest.New()
		m.Memory(1, -1)
		for _, offset := range offsets {
			m.Data(offset, []byte{7, 7})
		}
		if got := fmt.Sprint(plainSegments(parse(m.Bytes()).joinedData())); got != want {
			t.Errorf("at %v: got %s, want %s", offsets, got, want)
		}
	}
}
