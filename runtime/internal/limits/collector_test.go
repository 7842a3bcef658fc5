package limits

import (
	"runtime/debug"
	"testing"
)

func TestEagerCollectionLastsUntilTheLastUndo(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	for usual, eager := range map[int]int{100: 10, 5: 5, -1: -1} {
		debug.SetGCPercent(usual)
		first, second := CollectEagerly(), CollectEagerly()
		first()
		during := debug.SetGCPercent(eager)
		second()
		if after := debug.SetGCPercent(usual); during != eager || after != usual {
			t.Errorf("GOGC=%d became %d, and then %d", usual, during, after)
		}
	}
}
