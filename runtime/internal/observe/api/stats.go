package api

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/disk"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/node"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/monitor"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/queue"
)

// reading is a pipeline as one answer sees it.
type reading struct {
	*monitor.Snapshot
	source  *pipeline.Pipeline
	past    monitor.Past
	windows map[string]*monitor.Interval
}

// read returns the pipeline of a name, or all for none.
func (s *Server) read(name string) (readings []reading) {
	for _, p := range s.node.Pipelines() {
		if name == "" || name == p.Definition().Name {
			past := s.history.Of(p)
			now := monitor.Take(p)
			readings = append(readings, reading{now, p, past, past.Windows(now)})
		}
	}
	return readings
}

func (s *Server) nodeStats(w http.ResponseWriter, r *http.Request) {
	reloads := s.node.Reloads()
	s.replyWith(w, r, func(readings []reading) sections {
		var total monitor.Snapshot
		for _, p := range readings {
			total.In, total.Filtered, total.Out, total.DeadLettered = total.In+p.In, total.Filtered+p.Filtered, total.Out+p.Out, total.DeadLettered+p.DeadLettered
			total.Busy, total.Pushing = total.Busy+p.Busy, total.Pushing+p.Pushing
			if p.Queue.Dir != "" {
				total.Queue.Events += p.Queue.Events
			}
		}
		return sections{
			"pipelines": byName(readings, func(p reading) object { return pipelineStats(p, reloads) }),
			"events":    func() any { return eventStats(&total) },
			"flow":      func() any { return sharedFlows(readings...) },
			"queue":     func() any { return object{"events_count": total.Queue.Events} },
			"reloads":   func() any { return object{"successes": reloads.Successes, "failures": reloads.Failures} },
			"jvm":       func() any { return s.runtimeStats() },
			"process":   func() any { return s.processStats(readings) },
			"os":        func() any { return object{} },
		}
	})
}

func eventStats(s *monitor.Snapshot) object {
	return object{
		"in": s.In, "filtered": s.Filtered, "out": s.Out, "dead_lettered": s.DeadLettered,
		"duration_in_millis": s.Busy.Milliseconds(), "queue_push_duration_in_millis": s.Pushing.Milliseconds(),
	}
}

func pipelineStats(p reading, reloads node.Reloads) object {
	plugins := map[string][]object{"inputs": {}, "codecs": {}, "filters": {}, "outputs": {}}
	for i, in := range p.Inputs {
		plugins["inputs"] = append(plugins["inputs"], object{
			"id": in.ID, "name": in.Name, "truncated": in.Truncated, "flow": inputFlows(p, i),
			"events": object{"out": in.Out, "queue_push_duration_in_millis": in.Pushing.Milliseconds()},
		})
	}
	for i, stage := range p.Stages {
		list := "filters"
		if stage.Kind == abi.Output {
			list = "outputs"
		}
		plugins[list] = append(plugins[list], stageStats(&stage, stageFlows(p, i)))
	}
	return object{
		"ephemeral_id": uuidOf(p.source.Generation()), "hash": graphOf(p.source.Definition()).hash(),
		"pipeline": object{"workers": p.Workers, "batch_size": p.BatchSize, "batch_delay": p.BatchDelay.Milliseconds()},
		"events":   eventStats(p.Snapshot), "flow": pipelineFlows(p), "condition_mismatches": p.Mismatches, "plugins": plugins,
		"reloads": reloadStats(reloads), "queue": queueStats(p.Snapshot), "dead_letter_queue": letterStats(p.Snapshot),
	}
}

func stageStats(s *monitor.Stage, flow object) object {
	stats := object{
		"id": s.ID, "name": s.Name, "healthy": !s.Unhealthy, "threadsafe": s.Threadsafe, "flow": flow,
		"faults": s.Faults, "timeouts": s.Timeouts, "retries": s.Retries, "state_losses": s.StateLosses,
		"memory_in_bytes": s.Memory, "counters": s.Live.Counters.Values(),
		"events": object{
			"out": s.Out, "in": s.In, "duration_in_millis": s.Busy.Milliseconds(), "emitted": s.Emitted, "dropped": s.Dropped,
			"failed": s.Failed, "dead_lettered": s.DeadLettered, "lost_with_state": s.LostHeld,
		},
	}
	addLogstashCounters(stats, s.Live.Counters.Values())
	if b := s.Buffer; b != nil {
		stats["buffer"] = object{
			"type": queueType(b.Stats), "events_count": b.Events, "size_in_bytes": b.Bytes, "max_size_in_bytes": b.MaxBytes,
			"senders": b.Senders, "push_duration_in_millis": s.Buffering.Milliseconds(),
		}
	}
	return stats
}

// addLogstashCounters nests the counters that Logstash's exporters read. A plugin that has none gets no such keys.
func addLogstashCounters(stats object, counters map[string]int64) {
	for name, count := range counters {
		for _, path := range [][]string{{"bulk_requests", "responses"}, {"bulk_requests"}, {"documents"}} {
			key, isInside := strings.CutPrefix(name, strings.Join(path, "_")+"_")
			if isInside {
				objectAt(stats, path)[key] = count
				break
			}
		}
	}
}

// objectAt returns the object that a path leads to, which it makes if there is none.
func objectAt(root object, path []string) object {
	for _, key := range path {
		inner, isObject := root[key].(object)
		if !isObject {
			inner = object{}
			root[key] = inner
		}
		root = inner
	}
	return root
}

func reloadStats(r node.Reloads) object {
	stats := object{"successes": r.Successes, "failures": r.Failures, "last_success_timestamp": nil, "last_failure_timestamp": nil, "last_error": nil}
	if r.Successes > 0 {
		stats["last_success_timestamp"] = timestamp(r.LastSuccess)
	}
	if r.Failures > 0 {
		stats["last_failure_timestamp"], stats["last_error"] = timestamp(r.LastFailure), object{"message": r.LastError.Error(), "backtrace": []string{}}
	}
	return stats
}

func timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

func queueType(q queue.Stats) string {
	if q.Dir == "" {
		return "memory"
	}
	return "persisted"
}

func queueStats(s *monitor.Snapshot) object {
	q := s.Queue
	stats := object{
		"type": queueType(q), "events": q.Events, "events_count": q.Events, "queue_size_in_bytes": q.Bytes, "max_queue_size_in_bytes": q.MaxBytes,
		"capacity": object{"queue_size_in_bytes": q.Bytes, "max_queue_size_in_bytes": q.MaxBytes, "max_unread_events": q.MaxEvents},
	}
	if q.Dir != "" {
		data := object{"path": q.Dir}
		if usage, err := disk.Usage(q.Dir); err == nil {
			data["free_space_in_bytes"], data["storage_type"] = usage.Free, usage.Fstype
		}
		stats["data"] = data
	}
	return stats
}

func letterStats(s *monitor.Snapshot) object {
	l, policy := s.Letters, "block"
	if l.DropsOldest {
		policy = "drop_older"
	}
	return object{
		"events_count": l.Letters, "queue_size_in_bytes": l.Bytes, "max_queue_size_in_bytes": l.MaxBytes, "storage_policy": policy,
		"dropped_events": l.Dropped, "expired_events": 0, "last_error": cmp.Or(l.LastError, "no errors"),
	}
}
