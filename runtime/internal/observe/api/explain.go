package api

import (
	"cmp"
	"net/http"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/diagnose"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/monitor"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
)

// DefaultSample is how long explain watches for.
const DefaultSample = 3 * time.Second

// Explanation is the answer of /_explain.
type Explanation struct {
	Pipelines map[string]diagnose.Diagnosis `json:"pipelines"`
	Problems  []Problem                     `json:"problems"`
}

func (s *Server) explain(w http.ResponseWriter, r *http.Request) {
	length, err := time.ParseDuration(cmp.Or(r.URL.Query().Get("sample"), DefaultSample.String()))
	if err != nil || length < 100*time.Millisecond || length > 5*time.Minute {
		refuse(w, r, http.StatusBadRequest, "the sample must last from 100ms to 5m")
		return
	}
	before := map[*pipeline.Pipeline]*monitor.Snapshot{}
	for _, p := range s.node.Pipelines() {
		before[p] = monitor.Take(p)
	}
	select {
	case <-r.Context().Done():
		return
	case <-s.closing.Done(): // a shorter sample is better than none
	case <-time.After(length):
	}
	problems := s.node.Problems().Current()
	answer := Explanation{map[string]diagnose.Diagnosis{}, listed(problems, true)}
	for p, then := range before {
		v := s.history.Of(p).Rhythm().Steady(then, monitor.Take(p))
		answer.Pipelines[then.Name] = diagnose.Of(v, s.CPUs, outputsDown(then.Name, problems)...)
	}
	reply(w, r, http.StatusOK, answer)
}
