package api

import (
	"fmt"
	"net/http"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/diagnose"
)

// status is a colour of the health report.
type status int

const (
	green status = iota
	yellow
	red
)

func (s status) String() string { return [...]string{"green", "yellow", "red"}[s] }

func (s status) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// finding is one cause of ill health. It quotes no error, since the report needs no token.
type finding struct {
	status status
	ID     string `json:"id"`
	Cause  string `json:"cause"`
	Action string `json:"action"`
}

func findings(p reading) (found []finding) {
	const explain = "run 'wasmpipe explain'"
	found = problemFindings(p.problems, p.Name)
	if p.IsFinished {
		return append(found, finding{yellow, "finished", "its inputs have ended", "restart or reload if it should go on"})
	}
	then, _ := p.past.Before(p.At, DefaultSample)
	lately := p.Since(then)
	if diagnose.BlockedByLetters(lately) != nil {
		found = append(found, finding{yellow, "dead_letters_full", "its workers wait for the dead-letter queue", explain})
	}
	for _, stage := range lately.Stages {
		if diagnose.IsDown(&stage) {
			found = append(found, finding{yellow, "output_down", fmt.Sprintf("output %q cannot deliver", stage.ID), explain})
		} else if stage.Unhealthy {
			found = append(found, finding{yellow, "plugin_failing", fmt.Sprintf("%s %q fails whole batches", stage.Kind, stage.ID), "read the log"})
		}
	}
	busy := func(window string) float64 {
		if v := p.windows[window]; v != nil {
			return v.Share(v.Busy)
		}
		return 0
	}
	switch long := p.windows["last_5_minutes"]; {
	// Logstash takes busy workers for blocked, but these may be busy getting much done.
	case busy("last_5_minutes") >= 0.95 && long.Filtered == 0:
		found = append(found, finding{red, "workers_blocked", "its workers have finished no batch for five minutes", explain})
	case max(busy("last_1_minute"), busy("last_5_minutes")) >= 0.95:
		found = append(found, finding{yellow, "workers_saturated", "its workers have had no time to spare for a minute or more", explain})
	}
	return found
}

func worstStatus(readings []reading) (worst status) {
	for _, p := range readings {
		for _, f := range findings(p) {
			worst = max(worst, f.status)
		}
	}
	return worst
}

func (s *Server) healthReport(w http.ResponseWriter, r *http.Request) {
	readings, unwell := s.read(""), 0
	indicators := byName(readings, func(p reading) object {
		state := "RUNNING"
		if p.IsFinished {
			state = "FINISHED"
		}
		indicator := object{"status": worstStatus([]reading{p}), "symptom": "The pipeline is healthy", "details": object{
			"status": object{"state": state}, "flow": object{"worker_utilization": pipelineFlows(p)["worker_utilization"]},
		}}
		if found := findings(p); len(found) > 0 {
			unwell++
			indicator["symptom"], indicator["diagnosis"] = "The pipeline needs attention: "+found[0].Cause, found
			indicator["impacts"] = []object{{"id": "slow_processing", "severity": 2, "description": "events are delayed", "impact_areas": []string{"pipeline_execution"}}}
		}
		return indicator
	})()
	answer := s.envelope(readings)
	delete(answer, "pipeline")
	answer["timestamp"], answer["symptom"] = timestamp(time.Now()), fmt.Sprintf("%d of %d pipelines are healthy", len(readings)-unwell, len(readings))
	answer["indicators"] = object{"pipelines": object{"status": answer["status"], "symptom": answer["symptom"], "indicators": indicators}}
	reply(w, r, http.StatusOK, answer)
}

func alive(w http.ResponseWriter, r *http.Request) {
	reply(w, r, http.StatusOK, object{"status": "alive"})
}

func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	for _, p := range s.node.Pipelines() {
		select {
		case <-p.Stopping():
			refuse(w, r, http.StatusServiceUnavailable, "the process is stopping")
			return
		default:
		}
	}
	reply(w, r, http.StatusOK, object{"status": "ready"})
}
