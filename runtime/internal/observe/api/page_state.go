package api

import (
	"context"
	"net/http"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/diagnose"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/monitor"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
	"github.com/wasmpipe/wasmpipe/runtime/internal/version"
)

// pageReturnsWithin is how soon after an answer an open page asks again.
const pageReturnsWithin = 1300 * time.Millisecond

// pageState is all that the page draws. Its shape is the page's own, and no API.
func (s *Server) pageState(w http.ResponseWriter, r *http.Request) {
	isStopping := s.node.IsStopping()
	problems := s.node.Problems().Current()
	pipelines := []object{}
	for _, p := range s.read("") {
		pipelines = append(pipelines, s.pipelineState(p, problems))
	}
	state := object{
		"host": s.hostname, "version": version.Number, "started": timestamp(started), "uptime": time.Since(started).Seconds(), "now": timestamp(time.Now()),
		"stopping": isStopping, "problems": listed(problems, true), "pipelines": pipelines,
	}
	if reloads := s.node.Reloads(); reloads.Successes > 0 {
		state["reloaded"] = timestamp(reloads.LastSuccess)
	}
	if !isStopping {
		s.pageAsked.Store(new(time.Now()))
	}
	reply(w, r, http.StatusOK, state)
}

// AwaitPages gives the pages that are open time to learn of a stop, which they could not otherwise tell from a crash.
// It does not wait once ctx has ended, or if no page is open.
func (s *Server) AwaitPages(ctx context.Context) {
	if asked := s.pageAsked.Load(); asked != nil {
		retry.Sleep(ctx, pageReturnsWithin-time.Since(*asked), nil)
	}
}

func (s *Server) pipelineState(p reading, problems []problem.Problem) object {
	v := p.past.Lately(p.Snapshot, DefaultSample)
	down := outputsDown(p.Name, problems)
	outputs := 0
	for _, stage := range p.Stages {
		if stage.Kind == abi.Output {
			outputs++
		}
	}
	return object{
		"name": p.Name, "outputs": outputs, "down": append([]string{}, down...), "workers": p.Workers, "finished": p.IsFinished,
		"status":    problem.StatusOf(problem.Affecting(p.Name, problems)),
		"diagnosis": diagnose.Of(v, s.CPUs, down...),
		"rates":     ratesOf(v), "history": chartPoints(p),
		"totals": object{"in": p.In, "delivered": p.Delivered, "dropped": p.Dropped, "deadLettered": p.DeadLettered},
		"queue":  object{"type": queueType(p.Queue), "events": p.Queue.Events, "fill": p.QueueFill()}, "letters": p.Letters.Letters,
	}
}

func ratesOf(v *monitor.Interval) object {
	return object{
		"in": v.Rate(v.In), "delivered": v.Rate(v.Delivered), "dropped": v.Rate(v.Dropped), "deadLettered": v.Rate(v.DeadLettered),
		"backpressure": v.Concurrency(v.Pushing), "busy": v.Share(v.Busy),
	}
}

func chartPoints(p reading) []object {
	points := []object{}
	rhythm := p.past.Rhythm()
	for i, now := range rhythm.Snapshots {
		age := p.At.Sub(now.At)
		if i == 0 || age > monitor.Recent {
			continue
		}
		from, to := rhythm.Around(i)
		if to == nil {
			from, to = rhythm.Snapshots[i-1], now
		}
		point := ratesOf(to.TotalsSince(from))
		point["age"] = age.Seconds()
		points = append(points, point)
	}
	return points
}
