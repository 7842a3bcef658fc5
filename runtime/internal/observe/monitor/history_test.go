//go:build integration

package monitor

import (
	"math"
	"testing"
	"time"
)

func TestWindowsAppearOnTimeAndStayTrueInBoundedMemory(t *testing.T) {
	start := time.Unix(1e9, 0)
	past := Past{{At: start}}
	lengths := map[string]int{"last_1_minute": 60, "last_5_minutes": 300, "last_15_minutes": 900, "last_1_hour": 3600, "last_24_hours": 86400}
	for second := 1; second <= 30*3600; second++ {
		now := &Snapshot{At: start.Add(time.Duration(second) * time.Second), In: int64(7 * second)}
		if past = past.With(now); len(past) > 800 {
			t.Fatalf("%d snapshots after %d s", len(past), second)
		}
		if second%997 != 0 && second > 1000 {
			continue
		}
		windows := past.Windows(now)
		for name, length := range lengths {
			v := windows[name]
			if (v != nil) != (second >= length) {
				t.Fatalf("after %d s, %s is %v", second, name, v)
			}
			if v != nil && (math.Abs(v.Length.Seconds()/float64(length)-1) > 0.02 || math.Abs(v.Rate(v.In)-7) > 1e-9) {
				t.Fatalf("after %d s, %s lasts %v at a rate of %v", second, name, v.Length, v.Rate(v.In))
			}
		}
		if got := windows["current"].Length; got != time.Duration(min(second, 10))*time.Second {
			t.Fatalf("after %d s, current lasts %v", second, got)
		}
	}
}
