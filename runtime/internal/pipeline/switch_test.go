package pipeline

import "testing"

func TestEachWayThroughASwitchIsCounted(t *testing.T) {
	var a, ax, notAX, b, rest, never, all CaseStats
	r := newRig(t, []string{"a", "ax", "ab", "b", "c", "c", "c", "c"}, newCollector("out").Stage)
	inner := Step{Cases: []Case{{When: has("x"), Stats: &ax}}, Unmatched: &notAX}
	r.Steps = append(r.Steps,
		Step{Cases: []Case{{When: has("a"), Stats: &a, Steps: []Step{inner}}, {When: has("b"), Stats: &b}}, Unmatched: &rest},
		Step{Cases: []Case{{When: has("never"), Stats: &never}}, Unmatched: &all})
	r.run()
	var counts []int64
	for _, stats := range []*CaseStats{&a, &ax, &notAX, &b, &rest, &never, &all} {
		counts = append(counts, stats.Events.Load())
	}
	expect(t, "counts", counts, "[3 1 2 1 4 0 8]")
}
