package pipeline

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event/decorate"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// marker adds to a field of each event, and then breaks if the message is "bad".
func marker() *Stage {
	return eachEvent("marker", func(c *plugin.Call, i int) error {
		if err := c.Events[i].Add(event.Path{"mark"}, event.String("x")); err != nil || message(c.Events[i]) == "bad" {
			return errors.New("trap")
		}
		return nil
	})
}

func TestAFaultCostsOnlyTheGuiltyEvent(t *testing.T) {
	for onError, want := range map[OnError][2][]string{
		ErrorDeadLetter: {{"a", "b"}, {"bad"}},
		ErrorTag:        {{"a", "bad", "b"}, nil},
		ErrorDrop:       {{"a", "b"}, nil},
	} {
		filter, out := marker(), newCollector("out")
		filter.OnError = onError
		r := newRig(t, []string{"a", "bad", "b"}, filter, out.Stage)
		r.run()
		letters, dead := r.letters()
		expect(t, string(onError), [][]string{out.messages, dead}, want)
		for _, e := range out.events {
			if isBad := strings.Contains(e, "bad"); strings.HasSuffix(e, `"mark":"x"}`) == isBad || strings.Contains(e, event.TagPluginFailure) != isBad {
				t.Errorf("%s: got %s", onError, e)
			}
		}
		for _, l := range letters {
			expect(t, "letter", []any{l.Plugin, l.Reason, strings.Contains(string(l.Event), "mark")}, []any{"marker", "trap", false})
		}
	}
}

func TestInnocentEventsKeepTheirShareOfState(t *testing.T) {
	var held []string
	holder := newStage("holder", abi.Filter, func(_ context.Context, c *plugin.Call) error {
		for _, e := range c.Events {
			if message(e) == "bad" {
				return errors.New("trap")
			}
			held, e.Dropped = append(held, message(e)), true
		}
		c.Holding = len(held)
		return nil
	})
	fake(holder).traits.Threadsafe, fake(holder).reset = false, func() { held = nil }
	r := newRig(t, strings.Fields("a b c d  e bad f bad"), holder, newCollector("out").Stage)
	r.BatchSize = 4
	r.run()
	expect(t, "state", held, []string{"e", "f"})
	expect(t, "losses, events lost", []int64{holder.Stats.StateLosses.Load(), holder.Stats.LostHeld.Load()}, []int64{1, 4})
	expect(t, "logged", strings.Contains(r.log.String(), "lost its state"), true)
}

func TestVerdictsDecideDecorations(t *testing.T) {
	filter := eachEvent("judge", func(c *plugin.Call, i int) error {
		c.Judge(i, map[string]plugin.Verdict{"yes": plugin.Matched, "no": plugin.Unmatched, "failed": plugin.Failed}[message(c.Events[i])], "why")
		return nil
	})
	fake(filter).traits = plugin.Traits{Threadsafe: true, TagsFailures: true, FailureTags: []string{"oops"}}
	filter.Decorations, _ = decorate.Compile(decorate.Spec{AddTag: []string{"seen"}})
	out := newCollector("out")
	newRig(t, []string{"yes", "no", "failed"}, filter, out.Stage).run()
	for i, suffix := range []string{`"yes","tags":["seen"]}`, `"no"}`, `"failed","tags":["oops"]}`} {
		if !strings.HasSuffix(out.events[i], suffix) {
			t.Errorf("got %s, want it to end in %s", out.events[i], suffix)
		}
	}
}

func splitter(id, separator string) *Stage {
	return eachEvent(id, func(c *plugin.Call, i int) error {
		for _, piece := range strings.Split(message(c.Events[i]), separator) {
			c.Emit(c.Arena.NewText(piece, c.Arena.Time(time.Now())), i)
		}
		c.Events[i].Dropped = true
		return nil
	})
}

func TestSwitchKeepsOrderAndRoutes(t *testing.T) {
	all, onlyA, onlyAX, rest := newCollector("all"), newCollector("a"), newCollector("ax"), newCollector("a2")
	dropper := eachEvent("drop", func(c *plugin.Call, i int) error { c.Events[i].Dropped = true; return nil })
	dropper.When = has("9")
	r := newRig(t, []string{"b1,a2-ax3-a4,b5", "c6", "ax7,a9"}, splitter("commas", ","))
	r.Steps = append(r.Steps,
		Step{Cases: []Case{
			{When: has("a"), Steps: []Step{
				{Stage: onlyA.Stage},
				{Stage: splitter("dashes", "-")},
				{Cases: []Case{{When: has("x"), Steps: []Step{{Stage: onlyAX.Stage}}}}},
			}},
			{Steps: []Step{{Stage: rest.Stage}}},
		}},
		Step{Stage: all.Stage}, Step{Stage: dropper})
	r.run()
	expect(t, "all", all.messages, "[b1 a2 ax3 a4 b5 c6 ax7]")
	expect(t, "first case", onlyA.messages, "[a2 ax3 a4 ax7]")
	expect(t, "nested case", onlyAX.messages, "[ax3 ax7]")
	expect(t, "default case", rest.messages, "[b1 b5 c6]")
	for _, stage := range r.Stages() {
		s := stage.Stats
		expect(t, "balance of "+stage.ID, s.In.Load()+s.Emitted.Load(), s.Out.Load()+s.Dropped.Load())
	}
}
