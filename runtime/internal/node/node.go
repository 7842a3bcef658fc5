// Package node runs the pipelines of one process, from start through reloads to shutdown.
package node

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/node/assemble"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
	"github.com/wasmpipe/wasmpipe/runtime/internal/storage/dlq"
)

// killGrace is how long a guest may go on running once draining has been given up.
const killGrace = time.Second

// Node is a process's pipelines.
type Node struct {
	assembler    *assemble.Assembler
	log          zerolog.Logger
	drainTimeout time.Duration
	settings     settings

	// stop ends when every pipeline is to drain; hurry, when that is to be given up.
	stop, hurry context.Context
	stopAll     context.CancelFunc
	allFinished chan struct{}
	reloading   sync.Mutex
	// retiring are the inputs that reloads took out, until they close. It is guarded by reloading.
	retiring []*pipeline.Input

	mu sync.Mutex
	// members are the pipelines of the files, in the order written; leaving are those that a reload removed, while they drain.
	members, leaving []*member
	running          int
	failures         []error
	reloads          Reloads
}

// member is one pipeline of the node.
type member struct {
	*pipeline.Pipeline
	name      string
	assembled *assemble.Pipeline // guarded by the node's lock
	started   time.Time
	finished  chan struct{}
}

func (m *member) isFinished() bool {
	select {
	case <-m.finished:
		return true
	default:
		return false
	}
}

// Open opens every pipeline of an assembly. Start must follow.
func Open(assembler *assemble.Assembler, assembly *assemble.Assembly, drainTimeout time.Duration) (*Node, error) {
	defer assembly.Close()
	n := &Node{assembler: assembler, log: assembler.Log, drainTimeout: drainTimeout, allFinished: make(chan struct{})}
	for _, assembled := range assembly.Pipelines {
		m, err := n.open(assembled)
		if err != nil {
			for _, opened := range n.members {
				err = errors.Join(err, opened.discard())
			}
			return nil, err
		}
		n.members = append(n.members, m)
	}
	return n, nil
}

func letterOptions(assembled *assemble.Pipeline) dlq.Options {
	c := assembled.Config.DeadLetters
	return dlq.Options{MaxBytes: c.MaxBytes, DropOldest: c.DropOldest}
}

func (n *Node) open(assembled *assemble.Pipeline) (*member, error) {
	m, state := &member{name: assembled.Config.Name, assembled: assembled, finished: make(chan struct{})}, n.assembler.State
	options := letterOptions(assembled)
	options.Problems = n.Problems().For(m.name, "", assembled.Log)
	letters, err := dlq.Open(state.DeadLetters(m.name), options, assembled.Log)
	if err == nil {
		m.Pipeline, err = pipeline.Open(assembled.Definition, pipeline.Environment{
			Log: assembled.Log, CPUs: n.assembler.CPUs, Now: time.Now, DeadLetters: letters, Problems: n.Problems(),
			QueueDir: state.Queue(m.name), SyncOutputs: n.assembler.Host.SyncOutputs,
		})
		if err != nil {
			err = errors.Join(err, letters.Close())
		}
	}
	switch {
	case errors.Is(err, dlq.ErrLocked):
		return nil, fmt.Errorf("pipeline %q: %w; give each process its own --data-dir", m.name, err)
	case err != nil:
		return nil, fmt.Errorf("pipeline %q: %w", m.name, err)
	}
	return m, nil
}

func (m *member) discard() error { return errors.Join(m.Discard(), m.DeadLetters().Close()) }

// Problems returns the list of what is wrong with the process.
func (n *Node) Problems() *problem.List { return &n.assembler.Problems }

// Pipelines returns the pipelines in the order written.
func (n *Node) Pipelines() []*pipeline.Pipeline {
	n.mu.Lock()
	defer n.mu.Unlock()
	pipelines := make([]*pipeline.Pipeline, len(n.members))
	for i, m := range n.members {
		pipelines[i] = m.Pipeline
	}
	return pipelines
}

// Pipeline returns the pipeline of that name, or nil.
func (n *Node) Pipeline(name string) *pipeline.Pipeline {
	if m := n.member(name); m != nil {
		return m.Pipeline
	}
	return nil
}

func (n *Node) member(name string) *member {
	n.mu.Lock()
	defer n.mu.Unlock()
	if i := slices.IndexFunc(n.members, func(m *member) bool { return m.name == name }); i >= 0 {
		return n.members[i]
	}
	return nil
}

// Start starts the pipelines. When stop ends, or one of them fails, they stop
// their inputs and drain, until the drain time-out has passed or hurry ends.
func (n *Node) Start(stop, hurry context.Context) {
	n.stop, n.stopAll = context.WithCancel(stop)
	n.hurry, n.running = hurry, 1
	defer n.release()
	for _, m := range n.members {
		n.assembler.Bus.SetSender(m, m.assembled.SendsTo)
	}
	for _, m := range n.members {
		n.start(m)
	}
}

// Wait returns when every pipeline has finished.
func (n *Node) Wait() error {
	<-n.allFinished
	n.stopAll()
	return errors.Join(n.failures...)
}

// hold keeps Wait from returning until release. It reports false if it is too late for that.
func (n *Node) hold() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.running > 0 {
		n.running++
	}
	return n.running > 0
}

func (n *Node) release() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.running--; n.running == 0 {
		close(n.allFinished)
	}
}

// start needs a hold on the node.
func (n *Node) start(m *member) {
	n.hold()
	d := m.Definition()
	n.settings.adopt(d)
	abandon, giveUp := context.WithCancelCause(context.Background())
	m.started = time.Now()
	outcome := m.Start(abandon)
	n.log.Info().Str("pipeline", m.name).Int("workers", m.Staffing().Workers).Int("batch_size", d.BatchSize).Msg("Pipeline started")
	go n.enforceDeadline(m, giveUp)
	go n.supervise(m, outcome)
}

func (n *Node) supervise(m *member, outcome <-chan error) {
	defer n.release()
	defer context.AfterFunc(n.stop, m.Stop)()
	serving, stopServing := context.WithCancel(context.Background())
	var requests sync.WaitGroup
	requests.Go(func() { n.serveRequests(serving, m.Pipeline) })
	err := <-outcome
	stopServing()
	requests.Wait()
	err = errors.Join(err, m.DeadLetters().Close())

	n.mu.Lock()
	close(m.finished)
	n.assembler.Bus.SetSender(m, nil)
	n.leaving = slices.DeleteFunc(n.leaving, (*member).isFinished)
	if err != nil {
		n.failures = append(n.failures, fmt.Errorf("pipeline %q: %w", m.name, err))
		n.stopAll()
	}
	n.mu.Unlock()
	n.logSummary(m.Pipeline, time.Since(m.started))
}

func (n *Node) enforceDeadline(m *member, giveUp context.CancelCauseFunc) {
	select {
	case <-m.finished:
		return
	case <-m.Stopping():
	}
	select {
	case <-m.finished:
		return
	case <-n.hurry.Done():
	// Storing what is left takes a moment, which must fit in the time-out too.
	case <-time.After(n.drainTimeout - min(n.drainTimeout/10, time.Second)):
	}
	if m.isFinished() {
		return
	}
	giveUp(errors.New("the pipeline is stopping"))
	n.log.Warn().Str("pipeline", m.name).Msg("Giving up draining; what its source cannot replay goes to the dead-letter queue")
	select {
	case <-m.finished:
	case <-n.stop.Done():
		select {
		case <-m.finished:
		case <-time.After(killGrace):
			n.assembler.Host.Kill()
		}
	}
}
