package api

import (
	"fmt"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
)

// problemFindings turns the problems of a pipeline, and those of the whole process, into findings.
func problemFindings(problems []problem.Problem, pipeline string) (found []finding) {
	for _, p := range problems {
		if p.Pipeline != pipeline && p.Pipeline != "" {
			continue
		}
		cause := p.Summary
		if p.Plugin != "" {
			cause = fmt.Sprintf("%q: %s", p.Plugin, cause)
		}
		if p.Lost > 0 {
			cause = fmt.Sprintf("%s (%d %s)", cause, p.Lost, p.Unit)
		}
		found = append(found, finding{yellow, p.Code, cause, p.Advice})
	}
	return found
}

func (s series) problems(list *problem.List) {
	place := func(p problem.Problem) series {
		return s.with("pipeline", p.Pipeline).with("plugin", p.Plugin).with("code", p.Code)
	}
	for _, p := range list.Current() {
		place(p).gauge("wasmpipe_problem", 1, "1 for each current problem.")
	}
	for _, p := range list.Losses() {
		place(p).with("unit", p.Unit).count("wasmpipe_lost_total", p.Lost, "What was dropped, skipped or found missing.")
	}
}
