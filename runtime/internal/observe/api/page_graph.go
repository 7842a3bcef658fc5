package api

import (
	"net/http"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/monitor"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
)

// graphWindow is the least time that the graph's rates are of.
const graphWindow = 10 * time.Second

// pageGraph gives the figures of a pipeline's plugins, cases and failure tags, less those that are idle.
// It adds the outline unless the page says that it has this version.
func (s *Server) pageGraph(w http.ResponseWriter, r *http.Request) {
	p := s.pipelineNamed(r.URL.Query().Get("pipeline"))
	if p == nil {
		refuse(w, r, http.StatusNotFound, "Not Found")
		return
	}
	d := p.Definition()
	sources := d.Sources.Load()
	v := s.history.Of(p).Lately(monitor.Take(p), graphWindow)

	cases := map[string]float64{}
	visitCases(d.Steps, func(c *pipeline.CaseStats) {
		if events := v.Tallies[&c.Events]; events > 0 {
			cases[c.ID] = v.Rate(events)
		}
	})
	answer := object{"version": sources.Version, "seconds": v.Length.Seconds(), "plugins": pluginFigures(v), "cases": cases, "tags": tagFigures(v)}
	if r.URL.Query().Get("version") != sources.Version {
		answer["outline"] = outlineOf(d, sources)
	}
	reply(w, r, http.StatusOK, answer)
}

func visitCases(steps []pipeline.Step, visit func(*pipeline.CaseStats)) {
	for _, step := range steps {
		for _, c := range step.Cases {
			visit(c.Stats)
			visitCases(c.Steps, visit)
		}
		if step.Unmatched != nil {
			visit(step.Unmatched)
		}
	}
}

func pluginFigures(v *monitor.Interval) object {
	plugins := object{}
	for _, in := range v.Inputs {
		plugins[in.ID] = object{"in": v.Rate(in.Out), "out": v.Rate(in.Out), "waiting": min(v.Concurrency(in.Pushing), 1)}
	}
	for i := range v.Stages {
		stage := &v.Stages[i]
		if stage.In == 0 && stage.Out == 0 && stage.Busy == 0 {
			continue
		}
		plugins[stage.ID] = object{
			"in": v.Rate(stage.In), "out": v.Rate(stage.Out), "perEvent": stage.Busy.Seconds() / float64(max(stage.In, 1)),
			"share": v.Share(stage.WorkerTime()), "waiting": v.Share(min(stage.Waiting+stage.BackingOff, stage.WorkerTime())),
		}
	}
	return plugins
}

func tagFigures(v *monitor.Interval) []object {
	tags := []object{}
	for i := range v.Stages {
		stage := &v.Stages[i]
		for _, count := range stage.Live.FailureTags.All() {
			tags = append(tags, object{"tag": count.Tag, "filter": stage.ID, "total": count.Events.Load(), "rate": v.Rate(v.Tallies[&count.Events])})
		}
	}
	return tags
}
