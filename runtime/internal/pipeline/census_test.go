package pipeline

import (
	"testing"
	"testing/synctest"

	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

func TestACensusTellsValuesApart(t *testing.T) {
	arena := event.NewArena()
	for list, want := range map[string]int{
		`["a", "a", "b", "a"]`:                  2,
		`[1, "1", 1.0, true, false, null, 1]`:   6,
		`[["a"], ["a"], ["a", "b"], ["b"], []]`: 4,
		`[{"a": 1}, {"a": 2}, [[1]], [[2]]]`:    4,
	} {
		values, _ := arena.ParseJSON(list)
		var events []*event.Event
		for _, v := range values.All() {
			e := arena.NewText("", event.Null())
			e.SetKey(event.NewKey("message"), v)
			events = append(events, e)
		}
		f := fieldCensus{reader: event.NewReader(messagePath)}
		f.take(events)
		expect(t, list, len(f.samples), want)
	}
}

func TestConditionsSeeTheEditsBeforeThem(t *testing.T) {
	rename := func(from, to string) *Stage {
		stage := eachEvent("from "+from, func(c *plugin.Call, i int) error { return c.Events[i].Set(messagePath, event.String(to)) })
		stage.When = has(from)
		return stage
	}
	inCase := func(stage *Stage) Step {
		when := stage.When
		stage.When = nil
		return Step{Cases: []Case{{When: has("never")}, {When: when, Steps: []Step{{Stage: stage}}}}}
	}
	// The first batch has nothing to rename, the second one event, and the third too many values for a census.
	var texts []string
	for range 19 {
		texts = append(texts, "-")
	}
	texts = append(append(append(texts, "p"), "0", "1", "2", "3", "4", "5", "6", "7", "8"), "p")
	synctest.Test(t, func(t *testing.T) {
		out := newCollector("out")
		last := rename("t", "u")
		r := newRig(t, texts)
		r.BatchSize = 10
		r.Steps = []Step{
			{Stage: rename("x", "y")}, {Stage: rename("p", "q")}, inCase(rename("z", "y")), inCase(rename("q", "r")),
			inCase(rename("r", "s")), {Stage: rename("s", "t")}, {Stage: last}, {Stage: out.Stage},
		}
		r.run()
		expect(t, "events that passed every renaming", last.Stats.In.Load(), int64(2))
	})
}
