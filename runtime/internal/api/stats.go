package api

import (
	"net/http"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
	"github.com/wasmpipe/wasmpipe/runtime/internal/version"
)

// envelope returns the members that every answer about the node starts with.
func (s *Server) envelope() object {
	return object{
		"host": s.hostname, "name": s.hostname, "version": version.Number, "http_address": s.address,
		"id": s.id, "ephemeral_id": s.id, "snapshot": false, "status": "green",
	}
}

func (s *Server) pipelineStats(w http.ResponseWriter, r *http.Request) {
	id, pipelines := r.PathValue("id"), object{}
	for _, p := range s.node.Pipelines() {
		if name := p.Definition().Name; id == "" || id == name {
			pipelines[name] = statsOf(p)
		}
	}
	if id != "" && len(pipelines) == 0 {
		refuse(w, r, http.StatusNotFound, "Not Found")
		return
	}
	answer := s.envelope()
	answer["pipelines"] = pipelines
	reply(w, r, http.StatusOK, answer)
}

func statsOf(p *pipeline.Pipeline) object {
	d := p.Definition()
	// Read against the flow, so that no count is ahead of one upstream.
	out, filtered := p.Stats.Out.Load(), p.Stats.Filtered.Load()
	plugins := map[string][]object{"inputs": {}, "codecs": {}, "filters": {}, "outputs": {}}
	for _, stage := range d.Stages() {
		list := "filters"
		if stage.Kind == abi.Output {
			list = "outputs"
		}
		plugins[list] = append(plugins[list], stageStats(stage))
	}
	var in int64
	var pushing time.Duration
	for _, input := range d.Inputs {
		pushed, took := input.Stats.Out.Load(), input.Stats.Pushing.Total()
		in, pushing = in+pushed, pushing+took
		plugins["inputs"] = append(plugins["inputs"], object{
			"id": input.ID, "name": input.Name, "truncated": input.Stats.Truncated.Load(),
			"events": object{"out": pushed, "queue_push_duration_in_millis": took.Milliseconds()},
		})
	}
	return object{
		"pipeline": object{"workers": p.Staffing().Workers, "batch_size": d.BatchSize, "batch_delay": d.BatchDelay.Milliseconds()},
		"events": object{
			"in": in, "filtered": filtered, "out": out,
			"dead_lettered":                 p.Stats.DeadLettered.Load(),
			"duration_in_millis":            p.Stats.Busy.Total().Milliseconds(),
			"queue_push_duration_in_millis": pushing.Milliseconds(),
		},
		"condition_mismatches": p.Stats.Mismatches.Load(),
		"plugins":              plugins,
	}
}

func stageStats(stage *pipeline.Stage) object {
	s := stage.Stats
	return object{
		"id": stage.ID, "name": stage.Name, "healthy": !s.Unhealthy.Load(),
		"faults": s.Faults.Load(), "retries": s.Retries.Load(), "state_losses": s.StateLosses.Load(),
		"events": object{
			"out": s.Out.Load(), "in": s.In.Load(), "duration_in_millis": s.Busy.Total().Milliseconds(),
			"emitted": s.Emitted.Load(), "dropped": s.Dropped.Load(), "failed": s.Failed.Load(),
			"dead_lettered": s.DeadLettered.Load(), "lost_with_state": s.LostHeld.Load(),
		},
	}
}
