package pipeline

import (
	"testing"

	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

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

func TestAFailureTagIsCountedForTheFilterOfItsCase(t *testing.T) {
	failing := eachEvent("failing", func(c *plugin.Call, i int) error {
		c.Judge(i, plugin.Failed, "no")
		return nil
	})
	failing.OnError = ErrorTag
	r := newRig(t, []string{"a", "b", "ab"}, newCollector("out").Stage)
	r.Steps = append(r.Steps, Step{Cases: []Case{{When: has("a"), Steps: []Step{{Stage: failing}}}}})
	r.run()
	counts := map[string]int64{}
	for _, count := range failing.Stats.FailureTags.All() {
		counts[count.Tag] = count.Events.Load()
	}
	expect(t, "counts", counts, "map[_wasmfailure:2]")
}
