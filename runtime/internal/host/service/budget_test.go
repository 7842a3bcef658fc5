package service

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/abi"
)

// Each case asks, in few bytes, for far more than the budget.
func TestAmplificationIsRefusedEarly(t *testing.T) {
	var members []string
	for i := range 10_000 {
		members = append(members, fmt.Sprintf(`"k%d":1`, i))
	}
	long := strings.Repeat("x", 200_000)
	wide, text, many := []string{"{" + strings.Join(members, ",") + "}"}, []string{`{"m":"` + long + `"}`}, slices.Repeat([]string{`{}`}, 500)
	m, repeated, zeros := path("m"), strings.Repeat("%{m}", 1000), "["+strings.Repeat("0,", 400_000)+"0]"
	template := func(r *rig) raw { return r.handle(abi.ServiceTemplateCompile, repeated, "text") }
	for name, c := range map[string]struct {
		kind  abi.PluginKind
		given []string
		do    func(*rig)
	}{
		"doubling": {abi.Filter, many, func(r *rig) {
			r.apply(repeat(values(edit(abi.OpSet, 0, path("a"), path()), edit(abi.OpSet, 0, path("b"), path())), 40))
		}},
		"value for all": {abi.Filter, many, func(r *rig) { r.apply(edit(abi.OpSet, all, m, long)) }},
		"key for all":   {abi.Filter, many, func(r *rig) { r.apply(edit(abi.OpSet, all, path(long), 1)) }},
		"rename to key": {abi.Filter, many, func(r *rig) { r.apply(edit(abi.OpSet, all, m, 1), edit(abi.OpRename, all, m, path(long))) }},
		"parse to key":  {abi.Filter, many, func(r *rig) { r.ask(abi.ServiceJSONParse, nil, "1", path(long)) }},
		"tag for all":   {abi.Filter, many, func(r *rig) { r.apply(edit(abi.OpTag, all, long)) }},
		"emitting":      {abi.Filter, many, func(r *rig) { r.apply(repeat(edit(abi.OpEmit, 0), 100_000)) }},
		"clones":        {abi.Filter, text, func(r *rig) { r.apply(repeat(edit(abi.OpClone, 0), 100)); r.Finish() }},
		"cloned metadata": {abi.Filter, []string{`{"@metadata":` + text[0] + `}`}, func(r *rig) {
			r.apply(repeat(edit(abi.OpClone, 0), 100))
			r.Finish()
		}},
		"copy on write": {abi.Filter, wide, func(r *rig) {
			r.apply(repeat(values(edit(abi.OpClone, 0), edit(abi.OpSet, 0, m, 1)), 1000))
		}},
		"template":        {abi.Filter, text, func(r *rig) { r.apply(edit(abi.OpSet, 0, m, template(r))) }},
		"read template":   {abi.Filter, text, func(r *rig) { r.ask(abi.ServiceRead, nil, template(r)) }},
		"templated field": {abi.Filter, text, func(r *rig) { r.apply(edit(abi.OpRemove, 0, r.handle(abi.ServiceFieldCompile, repeated))) }},
		"reads":           {abi.Filter, text, func(r *rig) { r.SetReads(abi.Value{Kind: abi.Array, Data: repeat(m, 1000)}); r.Input() }},
		"parsed JSON":     {abi.Filter, many, func(r *rig) { r.ask(abi.ServiceJSONParse, indexes(0), zeros, m) }},
		"JSON literal":    {abi.Filter, many, func(r *rig) { r.apply(edit(abi.OpSet, 0, m, array(of(abi.JSON, zeros)))) }},
		"empty arrays":    {abi.Filter, many, func(r *rig) { r.apply(edit(abi.OpSet, 0, m, array(repeat(array(), 200_000)))) }},
		"spans":           {abi.Filter, text, func(r *rig) { r.ask(abi.ServicePatternFind, nil, m, strings.Repeat("()", 100), 0) }},
		"body":            {abi.Output, text, func(r *rig) { r.ask(abi.ServiceStdoutWrite, array(repeat(events(0, 1, 0), 1000))) }},
		"handles": {abi.Filter, nil, func(r *rig) {
			for range 100_000 {
				r.ask(abi.ServiceFieldCompile, "a")
			}
		}},
		"large patterns": {abi.Filter, nil, func(r *rig) {
			for i := range 100 {
				r.ask(abi.ServicePatternCompile, fmt.Sprintf("(a|bc){%d}", 300+i))
			}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.kind).begin(c.given...)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			got := violation(func() { c.do(r) })
			runtime.ReadMemStats(&after)
			// This counts garbage, and the test's own encoding, too.
			if spent := after.TotalAlloc - before.TotalAlloc; !strings.HasPrefix(got, "out of memory") || spent > 20*MinBudget {
				t.Errorf("got %q after allocating %d KiB", got, spent>>10)
			}
		})
	}
}

func TestLargeTextIsNotTakenForManyElements(t *testing.T) {
	r := newRig(t, abi.Filter).begin(`{}`)
	r.apply(edit(abi.OpSet, 0, path("a"), array(of(abi.Bytes, strings.Repeat(",", MinBudget/2)))))
	if got := r.call.Events[0].Fields().Get("a").Index(0).Text(); len(got) != MinBudget/2 {
		t.Errorf("the text has %d bytes", len(got))
	}
}

func TestCostlyEditsLookAtTheDeadline(t *testing.T) {
	r := newRig(t, abi.Filter).begin(`{"a":[` + strings.Repeat("0,", 1000) + `0]}`)
	if r.apply(repeat(edit(abi.OpRemove, 0, path("a", "0")), 1000)); r.deadline.checks < 20 {
		t.Errorf("%d looks in 1000 edits that each shift an array", r.deadline.checks)
	}
}
