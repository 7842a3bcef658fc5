package api

import (
	"math"
	"strconv"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/monitor"
)

// flow returns a figure for each window, summed over the pipelines, to Logstash's four digits.
func flow(figure func(*monitor.Interval) float64, readings ...reading) object {
	sums, windows := map[string]float64{}, object{}
	for _, p := range readings {
		for name, v := range p.windows {
			sums[name] += figure(v)
		}
	}
	for name, sum := range sums {
		// Work on no events has no figure. Logstash's "Infinity" is a string, which typed collectors refuse.
		if !math.IsNaN(sum) && !math.IsInf(sum, 0) {
			windows[name], _ = strconv.ParseFloat(strconv.FormatFloat(sum, 'g', 4, 64), 64)
		}
	}
	return windows
}

// sharedFlows are those that both a pipeline and the node have.
func sharedFlows(readings ...reading) object {
	return object{
		"input_throughput":   flow(func(v *monitor.Interval) float64 { return v.Rate(v.In) }, readings...),
		"filter_throughput":  flow(func(v *monitor.Interval) float64 { return v.Rate(v.Filtered) }, readings...),
		"output_throughput":  flow(func(v *monitor.Interval) float64 { return v.Rate(v.Out) }, readings...),
		"queue_backpressure": flow(func(v *monitor.Interval) float64 { return v.Concurrency(v.Pushing) }, readings...),
		"worker_concurrency": flow(func(v *monitor.Interval) float64 { return v.Concurrency(v.Busy) }, readings...),
	}
}

func pipelineFlows(p reading) object {
	flows := sharedFlows(p)
	flows["worker_utilization"] = flow(func(v *monitor.Interval) float64 { return 100 * v.Share(v.Busy) }, p)
	if p.Queue.Dir != "" {
		flows["queue_persisted_growth_events"] = flow(func(v *monitor.Interval) float64 { return v.Rate(v.QueuedEvents) }, p)
		flows["queue_persisted_growth_bytes"] = flow(func(v *monitor.Interval) float64 { return v.Rate(v.QueuedBytes) }, p)
	}
	return flows
}

func inputFlows(p reading, i int) object {
	return object{"throughput": flow(func(v *monitor.Interval) float64 { return v.Rate(v.Inputs[i].Out) }, p)}
}

func stageFlows(p reading, i int) object {
	return object{
		"worker_utilization": flow(func(v *monitor.Interval) float64 { return 100 * v.Share(v.Stages[i].WorkerTime()) }, p),
		"worker_millis_per_event": flow(func(v *monitor.Interval) float64 {
			return 1000 * v.Stages[i].WorkerTime().Seconds() / float64(v.Stages[i].In)
		}, p),
	}
}
