package api

import (
	"fmt"
	"strings"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/health"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
)

// Problem is one entry of the list, as the health report, explain and the page give it.
type Problem struct {
	Code   string `json:"code"`
	Status string `json:"status"`
	// Pipeline is empty for the process as a whole, and Plugin for a pipeline as a whole.
	Pipeline string `json:"pipeline"`
	Plugin   string `json:"plugin"`
	Since    string `json:"since"`
	Last     string `json:"last"`

	// The rest is left out for a request that lacks the token.
	Summary string `json:"summary,omitempty"`
	Cause   string `json:"cause,omitempty"`
	Advice  string `json:"advice,omitempty"`
	Lost    int64  `json:"lost,omitempty"`
	Unit    string `json:"unit,omitempty"`
}

// listed never returns nil, which would be null in JSON.
func listed(problems []problem.Problem, isTrusted bool) []Problem {
	list := make([]Problem, len(problems))
	for i, p := range problems {
		entry := Problem{Code: p.Code, Status: p.Status().String(), Pipeline: p.Pipeline, Plugin: p.Plugin, Since: timestamp(p.Since), Last: timestamp(p.Last)}
		if isTrusted {
			entry.Summary = p.Summary
			entry.Cause = p.Cause
			entry.Advice = p.Advice
			entry.Lost = p.Lost
			entry.Unit = p.Unit
		}
		list[i] = entry
	}
	return list
}

// Headline returns the summary, with what was lost.
func (p Problem) Headline() string {
	switch p.Lost {
	case 0:
		return p.Summary
	case 1:
		return fmt.Sprintf("%s (1 %s)", p.Summary, strings.TrimSuffix(p.Unit, "s"))
	}
	return fmt.Sprintf("%s (%d %s)", p.Summary, p.Lost, p.Unit)
}

// outputsDown returns the ids of a pipeline's outputs that the list has as down.
func outputsDown(pipeline string, problems []problem.Problem) (ids []string) {
	for _, p := range problems {
		if p.Pipeline == pipeline && p.Code == health.OutputDown.Code {
			ids = append(ids, p.Plugin)
		}
	}
	return ids
}

func (s series) problems(list *problem.List) {
	place := func(p problem.Problem) series {
		return s.with("pipeline", p.Pipeline).with("plugin", p.Plugin).with("code", p.Code)
	}
	for _, p := range list.Current() {
		place(p).with("status", p.Status().String()).gauge("wasmpipe_problem", 1, "1 for each current problem.")
	}
	for _, p := range list.Losses() {
		place(p).with("unit", p.Unit).count("wasmpipe_lost_total", p.Lost, "What was dropped, skipped or found missing.")
	}
}
