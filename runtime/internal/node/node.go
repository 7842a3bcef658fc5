// Package node runs the pipelines of one process, from start to shutdown.
package node

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/assemble"
	"github.com/wasmpipe/wasmpipe/runtime/internal/dlq"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
)

// killGrace is how long a guest may go on running once draining has been given up.
const killGrace = time.Second

// Node is a process's pipelines.
type Node struct {
	assembler *assemble.Assembler
	log       zerolog.Logger
	pipelines []*pipeline.Pipeline
	settings  settings
}

// Open opens every pipeline of an assembly. Run must follow.
func Open(assembler *assemble.Assembler, assembly *assemble.Assembly) (*Node, error) {
	defer assembly.Close()
	n := &Node{assembler: assembler, log: assembler.Log}
	for _, assembled := range assembly.Pipelines {
		p, err := n.open(assembled)
		if err != nil {
			for _, opened := range n.pipelines {
				err = errors.Join(err, opened.Discard(), opened.DeadLetters().Close())
			}
			return nil, fmt.Errorf("pipeline %q: %w", assembled.Config.Name, err)
		}
		n.pipelines = append(n.pipelines, p)
		n.settings.adopt(p.Definition())
	}
	return n, nil
}

func (n *Node) open(assembled *assemble.Pipeline) (*pipeline.Pipeline, error) {
	c := assembled.Config
	letters, err := dlq.Open(n.assembler.State.DeadLetters(c.Name),
		dlq.Options{MaxBytes: c.DeadLetters.MaxBytes, DropOldest: c.DeadLetters.DropOldest}, assembled.Log)
	if errors.Is(err, dlq.ErrLocked) {
		return nil, fmt.Errorf("%w; give each process its own --data-dir", err)
	} else if err != nil {
		return nil, err
	}
	p, err := pipeline.Open(assembled.Definition, pipeline.Environment{
		Log: assembled.Log, CPUs: n.assembler.CPUs, Now: time.Now, DeadLetters: letters, SyncOutputs: n.assembler.Host.SyncOutputs,
	})
	if err != nil {
		return nil, errors.Join(err, letters.Close())
	}
	return p, nil
}

// Pipelines returns the pipelines in the order written.
func (n *Node) Pipelines() []*pipeline.Pipeline { return n.pipelines }

// Pipeline returns the pipeline of that name, or nil.
func (n *Node) Pipeline(name string) *pipeline.Pipeline {
	for _, p := range n.Pipelines() {
		if p.Definition().Name == name {
			return p
		}
	}
	return nil
}

// Run runs until every input has ended. When stop ends, or a pipeline fails, it
// stops the inputs and drains, until drainTimeout has passed or hurry ends.
func (n *Node) Run(stop, hurry context.Context, drainTimeout time.Duration) error {
	stop, stopAll := context.WithCancel(stop)
	abandon, abandonAll := context.WithCancelCause(context.Background())
	finished := make(chan struct{})
	defer stopAll()
	defer close(finished)
	go n.enforceDeadline(stop, hurry, finished, drainTimeout, abandonAll)

	failures := make([]error, len(n.pipelines))
	var running sync.WaitGroup
	for i, p := range n.pipelines {
		d := p.Definition()
		n.log.Info().Str("pipeline", d.Name).Int("workers", p.Staffing().Workers).Int("batch_size", d.BatchSize).Msg("Pipeline started")
		running.Go(func() {
			if err := n.runPipeline(p, stop, abandon); err != nil {
				failures[i] = fmt.Errorf("pipeline %q: %w", d.Name, err)
				stopAll()
			}
		})
	}
	running.Wait()
	return errors.Join(failures...)
}

func (n *Node) runPipeline(p *pipeline.Pipeline, stop, abandon context.Context) error {
	serving, stopServing := context.WithCancel(context.Background())
	var requests sync.WaitGroup
	requests.Go(func() { n.serveRequests(serving, p) })
	err := p.Run(stop, abandon)
	stopServing()
	requests.Wait()
	return errors.Join(err, p.DeadLetters().Close())
}

func (n *Node) enforceDeadline(stop, hurry context.Context, finished <-chan struct{}, drainTimeout time.Duration, abandon context.CancelCauseFunc) {
	<-stop.Done()
	select {
	case <-finished:
		return
	case <-hurry.Done():
	// Storing what is left takes a moment, which must fit in the time-out too.
	case <-time.After(drainTimeout - min(drainTimeout/10, time.Second)):
	}
	n.log.Warn().Msg("Giving up draining; what its source cannot replay goes to the dead-letter queue")
	abandon(errors.New("the pipeline is stopping"))
	select {
	case <-finished:
	case <-time.After(killGrace):
		n.assembler.Host.Kill()
	}
}
