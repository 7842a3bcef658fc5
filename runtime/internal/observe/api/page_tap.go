package api

import (
	"net/http"
	"sync"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/tap"
)

const (
	// pageTapRate is as many events a second as one can read.
	pageTapRate = 1
	// pageTapLease is how long a tap outlasts its page's latest request, as when the tab is closed or hidden.
	pageTapLease = 10 * time.Second
)

// pageTaps are the taps of open pages, by a name that each page makes up. Pages ask for their
// samples again and again, since streams would use up a browser's six connections to a host.
type pageTaps struct {
	mu       sync.Mutex
	byReader map[string]*leasedTap
}

type leasedTap struct {
	*openTap
	expiry *time.Timer
}

// pageTap gives the samples since a reader last asked, and opens its tap if that is not open.
func (s *Server) pageTap(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	if query.Has("process") && query.Get("process") != s.ephemeralID {
		refuse(w, r, http.StatusGone, errRestarted.Error())
		return
	}
	samples, status, err := s.takeSamples(query.Get("reader"), tapTarget{query.Get("pipeline"), query.Get("key")})
	if err != nil {
		refuse(w, r, status, err.Error())
		return
	}
	shown := []object{}
	for _, sample := range samples {
		shown = append(shown, pageSample(sample))
	}
	reply(w, r, http.StatusOK, object{"process": s.ephemeralID, "samples": shown})
}

func (s *Server) takeSamples(reader string, target tapTarget) (samples []tap.Sample, status int, err error) {
	taps := &s.pageTaps
	taps.mu.Lock()
	defer taps.mu.Unlock()
	t := taps.byReader[reader]
	if t == nil {
		opened, err := s.openTap(target, pageTapRate)
		if err != nil {
			return nil, http.StatusTooManyRequests, err
		}
		t = &leasedTap{opened, time.AfterFunc(pageTapLease, func() { taps.close(reader) })}
		if taps.byReader == nil {
			taps.byReader = map[string]*leasedTap{}
		}
		taps.byReader[reader] = t
	}
	t.expiry.Reset(pageTapLease)
	if err := t.follow(); err != nil {
		return nil, http.StatusGone, err
	}
	for len(t.samples) > 0 {
		samples = append(samples, <-t.samples)
	}
	return samples, http.StatusOK, nil
}

func (s *Server) closePageTap(w http.ResponseWriter, r *http.Request) {
	s.pageTaps.close(r.URL.Query().Get("reader"))
	w.WriteHeader(http.StatusNoContent)
}

func (taps *pageTaps) close(reader string) {
	taps.mu.Lock()
	defer taps.mu.Unlock()
	if t := taps.byReader[reader]; t != nil {
		t.expiry.Stop()
		t.close()
		delete(taps.byReader, reader)
	}
}

// pageSample has events and values as text, since a browser that parsed them would change their numbers and the order of their keys.
func pageSample(sample tap.Sample) object {
	steps := []object{}
	for _, step := range sample.Steps {
		changes := []object{}
		for _, c := range step.Changes {
			before, after := c.Excerpts()
			changes = append(changes, object{"field": c.Field, "before": before, "after": after})
		}
		steps = append(steps, object{
			"plugin": step.Plugin, "changes": changes,
			"emitted": step.Emitted, "dropped": step.Dropped, "deadLetter": step.DeadLetter, "tooLarge": step.TooLarge,
		})
	}
	return object{"event": string(sample.Event), "result": string(sample.Result), "steps": steps}
}

// pageTapChoices gives what can be tapped in a pipeline, or null if the page has that of its generation.
func (s *Server) pageTapChoices(w http.ResponseWriter, r *http.Request) {
	p := s.pipelineNamed(r.URL.Query().Get("pipeline"))
	if p == nil || p.Generation() == r.URL.Query().Get("generation") {
		reply(w, r, http.StatusOK, nil)
		return
	}
	generation := p.Generation() // first, so that a reload in between makes the page ask again
	stages, pipelines := []object{}, []string{}
	for _, stage := range p.Definition().Stages() {
		stages = append(stages, object{"key": stage.Key, "id": stage.ID, "name": stage.Name, "kind": stage.Kind})
	}
	for _, other := range s.node.Pipelines() {
		pipelines = append(pipelines, other.Definition().Name)
	}
	reply(w, r, http.StatusOK, object{"generation": generation, "stages": stages, "pipelines": pipelines})
}
