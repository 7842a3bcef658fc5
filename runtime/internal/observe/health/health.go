// Package health finds the problems that show only in how a pipeline's counters move, and puts them on the list.
package health

import (
	"context"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/monitor"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
)

// Watch checks a pipeline each period, until ctx ends.
func Watch(ctx context.Context, p *pipeline.Pipeline, list *problem.List, log zerolog.Logger) {
	name := p.Definition().Name
	c := newChecker(name, list, log.With().Str("pipeline", name).Logger())
	defer c.workers.end()
	c.last, _ = monitor.TakeCounters(p)
	ticker := time.NewTicker(monitor.Period)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			c.check(monitor.TakeCounters(p))
		}
	}
}

// checker is what is remembered of a pipeline from one check to the next.
type checker struct {
	name    string
	list    *problem.List
	log     zerolog.Logger
	last    *monitor.Snapshot
	workers workerChecker
	// stages are by id.
	stages map[string]*stageChecker
}

func newChecker(name string, list *problem.List, log zerolog.Logger) *checker {
	return &checker{name: name, list: list, log: log, workers: workerChecker{problems: list.For(name, "", log)}}
}

// check takes a snapshot, and the stages that it is of.
func (c *checker) check(now *monitor.Snapshot, stages []*pipeline.Stage) {
	if c.stages == nil || now.Generation != c.last.Generation {
		c.adopt(stages)
	}
	v := now.Since(c.last)
	for i := range v.Stages {
		c.stages[v.Stages[i].ID].check(&v.Stages[i], v)
	}
	c.workers.check(now, v)
	c.last = now
}

// adopt keeps the problems of the stages that a reload has left as they were, and ends the others.
func (c *checker) adopt(stages []*pipeline.Stage) {
	gone := c.stages
	c.stages = make(map[string]*stageChecker, len(stages))
	for _, stage := range stages {
		if old := gone[stage.ID]; old != nil && old.fingerprint == stage.Fingerprint {
			c.stages[stage.ID] = old
			delete(gone, stage.ID)
		} else {
			c.stages[stage.ID] = &stageChecker{pipeline: c, id: stage.ID, fingerprint: stage.Fingerprint}
		}
	}
	for _, old := range gone {
		old.end()
	}
}
