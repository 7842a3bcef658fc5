// Package aggregate is the filter that sums up the events of a task in one event.
package aggregate

import (
	"errors"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/internal/logstash"
	"github.com/wasmpipe/wasmpipe/plugins/internal/reference"
	sdk "github.com/wasmpipe/wasmpipe/sdk/go"
)

type options struct {
	TaskID        sdk.Template       `option:"task_id,required" help:"What the events of one task share, such as %{request_id}. An event that lacks a field of it passes untouched."`
	Count         sdk.Field          `option:"count" help:"The field that gets the number of events."`
	Sum           sdk.Map[sdk.Field] `option:"sum" help:"For each target, the field to add up. Numbers in text count; other values are skipped. Whole numbers stay exact up to 38 digits."`
	Min           sdk.Map[sdk.Field] `option:"min" help:"For each target, the field whose least number it gets."`
	Max           sdk.Map[sdk.Field] `option:"max" help:"For each target, the field whose greatest number it gets."`
	First         sdk.Map[sdk.Field] `option:"first" help:"For each target, the field whose first value it gets."`
	Last          sdk.Map[sdk.Field] `option:"last" help:"For each target, the field whose last value it gets."`
	Collect       sdk.Map[sdk.Field] `option:"collect" help:"For each target, the field whose values it lists, up to 10,000 values or 1 MiB. Past that the result is tagged _aggregatetruncated."`
	EndTag        string             `option:"end_tag" help:"The tag of a task's last event."`
	Timeout       time.Duration      `option:"timeout" default:"30m" help:"How long after its first event a task ends anyway."`
	MaxTasks      int                `option:"max_tasks" default:"10000" help:"How many tasks may be open. Past that, or past 32 MiB of state, the oldest ends early and is tagged _aggregateevicted."`
	DropOriginals bool               `option:"drop_originals" default:"false" help:"Discard the events that belong to a task."`
	ECS           string             `option:"ecs_compatibility" choices:"disabled,v1,v8" help:"Accepted for Logstash's sake. It changes nothing in this filter."`
}

// Register adds the filter to the module.
func Register() {
	const always = "Remove it: every task's result is emitted when the task ends, times out or is evicted."
	sdk.RegisterFilter(sdk.Info{
		Name: "aggregate", Version: "1.0.0",
		Summary:  "Sums up the events of each task in one new event. Open tasks live in memory, so a crash loses them.",
		Features: []string{abi.ServiceClock},
		Unsupported: logstash.FilterAdvice([]logstash.Advice{
			{Key: "code", Value: "Use count, sum, min, max, first, last and collect, or write a plugin."},
			{Key: "map_action", Value: "Remove it: any event opens its task. Use when to choose the events."},
			{Key: "end_of_task", Value: "Tag the task's last event in an earlier filter, and name the tag in end_tag."},
			{Key: "push_map_as_event_on_timeout", Value: always},
			{Key: "push_previous_map_as_event", Value: "Set max_tasks = 1, so that each new task ends the one before."},
			{Key: "inactivity_timeout", Value: "Use timeout, which counts from the task's first event."},
			{Key: "timeout_timestamp_field", Value: "Use timeout, which goes by the clock."},
			{Key: "timeout_task_id_field", Value: "Rename the result's task_id field with mutate."},
			{Key: "timeout_code", Value: `Add a filter with when = event["@metadata"].aggregate.ended_by == "timeout".`},
			{Key: "timeout_tags", Value: `Add tags in a mutate with when = event["@metadata"].aggregate.ended_by == "timeout".`},
			{Key: "aggregate_maps_path", Value: "Remove it: open tasks are emitted at shutdown, not saved."},
			{Key: "map_count_warning_threshold", Value: "Use max_tasks."},
		}...),
	}, configure)
}

func configure(s *sdk.Setup, o *options) (sdk.Filter, error) {
	switch {
	case o.Timeout <= 0:
		return nil, errors.New("timeout must be above 0")
	case o.MaxTasks < 1:
		return nil, errors.New("max_tasks must be at least 1")
	}
	f := &filter{options: o, tasks: map[string]*task{}, idColumn: s.Read(o.TaskID.For(sdk.ForName))}
	if o.EndTag != "" {
		f.tagsColumn = s.Read(sdk.Root().Key([]byte("tags")))
	}
	var err error
	if f.idField, err = sdk.NewField("task_id"); err != nil {
		return nil, err
	}
	if f.endedBy, err = sdk.NewField("[@metadata][aggregate][ended_by]"); err != nil {
		return nil, err
	}
	for _, option := range []struct {
		name      string
		operation operation
		targets   sdk.Map[sdk.Field]
	}{
		{"sum", sum, o.Sum}, {"min", least, o.Min}, {"max", greatest, o.Max},
		{"first", first, o.First}, {"last", last, o.Last}, {"collect", collect, o.Collect},
	} {
		for _, entry := range option.targets {
			target, err := reference.Compile(option.name, entry.Key)
			if err != nil {
				return nil, err
			}
			f.measures = append(f.measures, measure{option.operation, target, s.Read(entry.Value)})
		}
	}
	s.OnFlush(f.flush)
	return f.run, f.checkTargets()
}

// checkTargets refuses results that would overwrite each other.
func (f *filter) checkTargets() error {
	targets := []sdk.Field{f.idField}
	if f.Count.IsSet() {
		targets = append(targets, f.Count)
	}
	for _, m := range f.measures {
		targets = append(targets, m.target)
	}
	for i, a := range targets {
		for _, b := range targets[:i] {
			x, y := reference.Bracketed(a.String()), reference.Bracketed(b.String())
			if strings.HasPrefix(x, y) || strings.HasPrefix(y, x) {
				return errors.New("the results " + b.String() + " and " + a.String() + " need fields of their own")
			}
		}
	}
	return nil
}
