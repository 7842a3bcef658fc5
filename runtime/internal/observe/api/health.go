package api

import (
	"cmp"
	"fmt"
	"net/http"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
)

// finding is a problem in the shape of Logstash's diagnoses.
type finding struct {
	ID     string `json:"id"`
	Cause  string `json:"cause"`
	Action string `json:"action"`
	Plugin string `json:"plugin,omitempty"`
	Since  string `json:"since"`
}

func findingOf(p Problem) finding {
	cause := cmp.Or(p.Headline(), p.Code)
	if p.Plugin != "" {
		cause = fmt.Sprintf("%q: %s", p.Plugin, cause)
	}
	if p.Cause != "" {
		cause += ": " + p.Cause
	}
	return finding{ID: p.Code, Cause: cause, Action: cmp.Or(p.Advice, "send the API token for the cause and the advice"), Plugin: p.Plugin, Since: p.Since}
}

func (s *Server) healthReport(w http.ResponseWriter, r *http.Request) {
	readings := s.read("")
	problems := s.node.Problems().Current()
	isTrusted := s.isTrusted(r)
	indicators, healthy := object{}, 0
	for _, p := range readings {
		own := problem.Affecting(p.Name, problems)
		indicators[p.Name] = indicatorOf(p, own, isTrusted)
		if len(own) == 0 {
			healthy++
		}
	}
	answer := s.envelope()
	delete(answer, "pipeline")
	answer["status"] = problem.StatusOf(problems)
	answer["problems"] = listed(problems, isTrusted)
	answer["timestamp"] = timestamp(time.Now())
	answer["symptom"] = fmt.Sprintf("%d of %d pipelines are healthy", healthy, len(readings))
	answer["indicators"] = object{"pipelines": object{"status": answer["status"], "symptom": answer["symptom"], "indicators": indicators}}
	reply(w, r, http.StatusOK, answer)
}

func indicatorOf(p reading, problems []problem.Problem, isTrusted bool) object {
	state := "RUNNING"
	if p.IsFinished {
		state = "FINISHED"
	}
	indicator := object{"status": problem.StatusOf(problems), "symptom": "The pipeline is healthy", "details": object{
		"status": object{"state": state}, "flow": object{"worker_utilization": pipelineFlows(p)["worker_utilization"]},
	}}
	if len(problems) == 0 {
		return indicator
	}
	var findings []finding
	for _, entry := range listed(problems, isTrusted) {
		findings = append(findings, findingOf(entry))
	}
	symptom := "The pipeline needs attention: " + findings[0].Cause
	if len(findings) > 1 {
		symptom += fmt.Sprintf(" (and %d more)", len(findings)-1)
	}
	indicator["symptom"] = symptom
	indicator["diagnosis"] = findings
	indicator["impacts"] = []object{{"id": "slow_processing", "severity": 2, "description": "events are delayed", "impact_areas": []string{"pipeline_execution"}}}
	return indicator
}

func alive(w http.ResponseWriter, r *http.Request) {
	reply(w, r, http.StatusOK, object{"status": "alive"})
}

func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	if s.isStopping() {
		refuse(w, r, http.StatusServiceUnavailable, "the process is stopping")
		return
	}
	reply(w, r, http.StatusOK, object{"status": "ready"})
}

// isStopping asks both: a signal reaches the node before the pipelines, and an input's failure a pipeline before the node.
func (s *Server) isStopping() bool {
	for _, p := range s.node.Pipelines() {
		select {
		case <-p.Stopping():
			return true
		default:
		}
	}
	return s.node.IsStopping()
}
