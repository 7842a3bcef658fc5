package api

import (
	"net/http"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/diagnose"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/monitor"
	"github.com/wasmpipe/wasmpipe/runtime/internal/version"
)

// pageState is all that the page draws. Its shape is the page's own, and no API.
func (s *Server) pageState(w http.ResponseWriter, r *http.Request) {
	pipelines := []object{}
	for _, p := range s.read("") {
		then, _ := p.past.Before(p.At, DefaultSample)
		v, plugins, stages := p.Since(then), object{}, []string{}
		for _, in := range v.Inputs {
			plugins[in.ID] = object{"out": v.Rate(in.Out), "blocked": min(v.Concurrency(in.Pushing), 1)}
		}
		for _, stage := range v.Stages {
			stages = append(stages, stage.ID)
			plugins[stage.ID] = object{
				"in": v.Rate(stage.In), "out": v.Rate(stage.Out), "share": v.Share(stage.WorkerTime()), "waiting": v.Share(min(stage.Waiting+stage.BackingOff, stage.WorkerTime())),
				"perEvent": stage.Busy.Seconds() / float64(max(stage.In, 1)), "threadsafe": stage.Threadsafe,
			}
		}
		pipelines = append(pipelines, object{
			"name": p.Name, "stages": stages, "diagnosis": diagnose.Of(v, s.CPUs), "graph": graphOf(p.source.Definition()), "plugins": plugins, "history": chartPoints(p),
			"in": v.Rate(v.In), "out": v.Rate(v.Out), "workers": p.Workers, "busy": v.Share(v.Busy),
			"queue": object{"type": queueType(p.Queue), "events": p.Queue.Events, "fill": p.QueueFill()}, "letters": p.Letters.Letters,
		})
	}
	reply(w, r, http.StatusOK, object{"host": s.hostname, "version": version.Number, "uptime": time.Since(started).Seconds(), "pipelines": pipelines})
}

func chartPoints(p reading) []object {
	points := []object{}
	for i := 1; i < len(p.past); i++ {
		if age := p.At.Sub(p.past[i].At); age <= monitor.Recent {
			v := p.past[i].Since(p.past[i-1])
			points = append(points, object{"age": age.Seconds(), "in": v.Rate(v.In), "out": v.Rate(v.Out), "backpressure": v.Concurrency(v.Pushing), "busy": v.Share(v.Busy)})
		}
	}
	return points
}
