// Package node runs the pipelines of one process, from start through reloads to shutdown.
package node

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/runtime/internal/node/assemble"
	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
)

// ErrStuck says that Wait has returned while some pipeline still runs, so that nothing may be closed under it.
var ErrStuck = errors.New("the stop ran out of time before every pipeline had finished")

// Node is a process's pipelines.
type Node struct {
	assembler *assemble.Assembler
	log       zerolog.Logger
	deadline  *Deadline
	settings  settings

	allFinished chan struct{}
	// reloading is held for the length of a reload, and guards retiredInputs.
	reloading sync.Mutex
	// retiredInputs are those that reloads took out, until they close.
	retiredInputs []*pipeline.Input
	// findingStrays is held during a look for the buffers of absent pipelines, and hasStrays says that the last found one.
	findingStrays sync.Mutex
	hasStrays     atomic.Bool

	mu sync.Mutex
	// members are the pipelines of the files, in the order written. removed are those that a reload took out, while they drain.
	members, removed []*member
	// holds counts the running pipelines and reloads, which Wait waits for.
	holds    int
	failures []error
	reloads  Reloads
}

// Open opens every pipeline of an assembly. Start must follow.
func Open(assembler *assemble.Assembler, assembly *assemble.Assembly, deadline *Deadline) (*Node, error) {
	defer assembly.Close()
	n := &Node{assembler: assembler, log: assembler.Log, deadline: deadline, allFinished: make(chan struct{})}
	for _, assembled := range assembly.Pipelines {
		m, err := n.open(assembled)
		if err != nil {
			for _, opened := range n.members {
				err = errors.Join(err, opened.discard())
			}
			return nil, err
		}
		n.members = append(n.members, m)
		n.settings.adopt(m.Definition())
	}
	return n, nil
}

// Start starts the pipelines. When the deadline's stop begins, or one of them fails, they all stop their inputs and drain.
func (n *Node) Start() {
	n.holds = 1
	defer n.release()
	n.reportStrays()
	for _, m := range n.members {
		n.assembler.Bus.SetSender(m, m.assembled.SendsTo)
	}
	for _, m := range n.members {
		n.start(m)
	}
}

// Wait returns when every pipeline has finished or, with ErrStuck, when the deadline has passed.
func (n *Node) Wait() error {
	defer context.AfterFunc(n.deadline.kill, n.assembler.Host.Kill)()
	var stuck error
	select {
	case <-n.allFinished:
	case <-n.deadline.exit.Done():
		stuck = ErrStuck
		for _, m := range n.allMembers() {
			n.logSummary(m)
		}
	}
	n.deadline.beginStop()
	n.mu.Lock()
	defer n.mu.Unlock()
	return errors.Join(append(n.failures, stuck)...)
}

// hold keeps Wait from returning until release. It reports false if it is too late for that.
func (n *Node) hold() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.holds > 0 {
		n.holds++
	}
	return n.holds > 0
}

func (n *Node) release() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.holds--
	if n.holds == 0 {
		close(n.allFinished)
	}
}

// IsStopping reports whether the stop has begun.
func (n *Node) IsStopping() bool { return n.deadline.stop.Err() != nil }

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

// allMembers includes the pipelines that a reload removed and that still drain.
func (n *Node) allMembers() []*member {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Concat(n.members, n.removed)
}
