package api

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/tap"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
)

// mostTaps bounds the copying that workers can be asked to do.
const mostTaps = 8

// Why a tap ends.
var (
	errBlockRemoved    = errors.New("a reload removed the filter or output that it watched")
	errPipelineRemoved = errors.New("a reload removed its pipeline")
	errStopped         = errors.New("wasmpipe has stopped")
	errRestarted       = errors.New("wasmpipe has restarted")
)

// tapTarget is what a tap watches. Without a pipeline it is all of them, and without a key all of a pipeline's filters.
// A key stays with its block through a reload, where a made-up id can pass to another.
type tapTarget struct{ pipeline, key string }

// openTap holds one of the places for taps until it is closed. It is for one goroutine at a time.
type openTap struct {
	server  *Server
	target  tapTarget
	rate    int
	samples chan tap.Sample
	watched map[*pipeline.Pipeline]bool
	detach  context.CancelFunc
}

// openTap fails only if there is no place. The tap gives samples once follow has been called.
func (s *Server) openTap(target tapTarget, rate int) (*openTap, error) {
	if s.taps.Add(1) > mostTaps {
		s.taps.Add(-1)
		return nil, fmt.Errorf("%d taps are open already, which is the most; pause one in another tab, or end a wasmpipe tap", mostTaps)
	}
	return &openTap{server: s, target: target, rate: rate, samples: make(chan tap.Sample, 1), detach: func() {}}, nil
}

// follow attaches the tap to the pipelines as they now are, or says why it has to end.
func (t *openTap) follow() error {
	watched := map[*pipeline.Pipeline]bool{}
	for _, p := range t.server.node.Pipelines() {
		d := p.Definition()
		if t.target.pipeline != "" && t.target.pipeline != d.Name {
			continue
		}
		if t.target.key != "" && !slices.ContainsFunc(d.Stages(), func(s *pipeline.Stage) bool { return s.Key == t.target.key }) {
			return errBlockRemoved
		}
		watched[p] = true
	}
	if len(watched) == 0 && t.target.pipeline != "" {
		return errPipelineRemoved
	}
	if !maps.Equal(watched, t.watched) {
		t.attach(watched)
	}
	return nil
}

func (t *openTap) attach(watched map[*pipeline.Pipeline]bool) {
	t.detach()
	ctx, detach := context.WithCancel(t.server.closing)
	t.detach = detach
	t.watched = watched
	for p := range watched {
		tap.Start(ctx, p, t.target.key, t.rate, t.samples)
	}
}

func (t *openTap) close() {
	t.detach()
	t.server.taps.Add(-1)
}
