package verify

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

const (
	spreadBatches   = 12
	spreadInstances = 3
)

// results are what a plugin made of a stream of events: for each aspect, such as a field, its values in order.
type results map[string][]string

// checkThreadsafe compares the results of one instance with those of several. It ignores an aspect that differs
// even between two runs of one instance, since that is random.
func (r *runner) checkThreadsafe() (Grade, string) {
	if !r.traits.Threadsafe {
		return Passed, "not claimed, so its pipeline defaults to one worker"
	}
	var runs [3]results
	for i, instances := range [...]int{1, 1, spreadInstances} {
		var err error
		if runs[i], err = r.spread(instances); err != nil {
			return Failed, err.Error()
		}
	}
	single, again, spread := runs[0], runs[1], runs[2]
	aspects := maps.Clone(single)
	maps.Copy(aspects, spread)
	for _, aspect := range slices.Sorted(maps.Keys(aspects)) {
		if slices.Equal(single[aspect], again[aspect]) && !slices.Equal(single[aspect], spread[aspect]) {
			return Warning, fmt.Sprintf("it claims to be, but %s depends on how events are spread over instances: remove threadsafe from its manifest", aspect)
		}
	}
	return Passed, fmt.Sprintf("the same results from 1 instance and from %d", spreadInstances)
}

func (t *trial) spread(instances int) (results, error) {
	var runners []*runner
	for range instances {
		r, err := t.start()
		if err != nil {
			return nil, err
		}
		defer r.instance.Close()
		runners = append(runners, r)
	}
	seen := results{}
	for batch := range spreadBatches {
		r := runners[batch%instances]
		// Events come back, in other batches and so to other instances.
		if err := r.processOrdinary(batch % (spreadInstances + 1) * batchSize); err != nil {
			return nil, err
		}
		seen.add(r, strconv.Itoa(batch))
	}
	for _, r := range runners {
		if err := r.process(plugin.FinalFlush, nil); err != nil {
			return nil, err
		}
		seen.add(r, "end")
	}
	return seen, nil
}

func (s results) add(r *runner, batch string) {
	note := func(aspect string, i int, value string) {
		s[aspect] = append(s[aspect], fmt.Sprint(batch, " ", i, " ", value))
	}
	if r.sent != "" {
		note("what it sends", 0, r.sent)
	}
	for i, e := range r.call.Events {
		note("what becomes of each event", i, fmt.Sprint(e.Dropped, r.call.Verdicts[i]))
		for name, value := range r.arena.Put(e.Fields(), "@metadata", e.Metadata()).All() {
			note(fmt.Sprintf("the field %q", name), i, string(value.AppendJSON(nil)))
		}
	}
}
