package node

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/node/assemble"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/bus"
)

// Reloads is the record of a node's reloads.
type Reloads struct {
	Successes, Failures      int
	LastSuccess, LastFailure time.Time
	LastError                error
}

// Reloads returns the record so far.
func (n *Node) Reloads() Reloads {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.reloads
}

// Reload reads the files again and puts them in force, or logs why not and leaves everything running as it was.
func (n *Node) Reload() {
	n.reloading.Lock()
	defer n.reloading.Unlock()
	if !n.hold() {
		return
	}
	defer n.release()
	err := n.reload()

	n.mu.Lock()
	if r := &n.reloads; err != nil {
		r.Failures, r.LastFailure, r.LastError = r.Failures+1, time.Now(), err
	} else {
		r.Successes, r.LastSuccess = r.Successes+1, time.Now()
	}
	n.mu.Unlock()
	if err != nil {
		n.log.Error().Msg("Reload failed; the pipelines go on as they were\n" + err.Error())
	} else {
		n.log.Info().Msg("Reloaded")
	}
}

// move is what a reload does to one pipeline.
type move struct {
	assembled *assemble.Pipeline
	member    *member
	// change is nil for a pipeline that is to be started, or to stay finished.
	change *pipeline.Change
	isNew  bool
}

func (n *Node) reload() error {
	if n.stop.Err() != nil {
		return errors.New("the process is stopping")
	}
	assembly, err := n.assembler.Assemble()
	if err != nil {
		return err
	}
	defer assembly.Close()
	n.carryOverInputs(assembly)

	var moves []move
	for _, assembled := range assembly.Pipelines {
		planned, err := n.prepare(assembled)
		if err != nil {
			for _, planned := range moves {
				err = errors.Join(err, planned.discard())
			}
			return err
		}
		moves = append(moves, planned)
	}
	n.commit(moves, assembly)
	return nil
}

// carryOverInputs puts running inputs in place of their equals, and has each new one wait for any old one in its way.
func (n *Node) carryOverInputs(assembly *assemble.Assembly) {
	n.mu.Lock()
	defer n.mu.Unlock()
	var going, coming []*pipeline.Input
	for _, m := range slices.Concat(n.members, n.leaving) {
		going = append(going, m.Definition().Inputs...)
	}
	for _, assembled := range assembly.Pipelines {
		inputs := assembled.Definition.Inputs
		for i, in := range inputs {
			at := slices.IndexFunc(going, func(old *pipeline.Input) bool { return n.canStandIn(old, in) })
			if at < 0 {
				coming = append(coming, in)
				continue
			}
			inputs[i] = going[at]
			going = slices.Delete(going, at, at+1)
		}
	}
	for _, in := range coming {
		for _, old := range slices.Concat(going, n.retiring) {
			if in.Claim != "" && in.Claim == old.Claim && !old.IsClosed() {
				in.Succeed(old)
			}
		}
	}
}

// canStandIn counts an input that has ended as still there, so that files are not
// read twice, except for a pipeline input, which may have new senders.
func (n *Node) canStandIn(old, in *pipeline.Input) bool {
	isLeaving := slices.ContainsFunc(n.leaving, func(m *member) bool { return slices.Contains(m.Definition().Inputs, old) })
	return old.Fingerprint == in.Fingerprint && !isLeaving && (old.Name != bus.Name || !old.IsClosed())
}

func (n *Node) prepare(assembled *assemble.Pipeline) (planned move, err error) {
	d := assembled.Definition
	planned = move{assembled: assembled, member: n.member(d.Name)}
	if m := planned.member; m != nil && !m.isFinished() {
		if planned.change, err = m.Prepare(d); err != nil {
			return planned, fmt.Errorf("pipeline %q: %w", d.Name, err)
		}
		return planned, nil
	}
	if planned.member != nil && !slices.ContainsFunc(d.Inputs, func(in *pipeline.Input) bool { return !in.IsClosed() }) {
		return planned, nil
	}
	planned.member, err = n.open(assembled)
	planned.isNew = true
	return planned, err
}

func (m move) discard() error {
	if m.change != nil {
		m.change.Discard()
	} else if m.isNew {
		return m.member.discard()
	}
	return nil
}

func (n *Node) commit(moves []move, assembly *assemble.Assembly) {
	// Keep the new addresses in use until all have moved.
	n.assembler.Bus.SetSender(n, addressesOf(assembly))
	defer n.assembler.Bus.SetSender(n, nil)

	before := n.allInputs()
	members := make([]*member, len(moves))
	// Downstream first, since a mended receiver frees its senders.
	for _, i := range assembly.DownstreamFirst() {
		m := moves[i]
		members[i] = m.member
		if m.change != nil {
			m.member.DeadLetters().SetOptions(letterOptions(m.assembled))
			m.change.Commit()
			n.settings.adopt(m.member.Definition())
		}
		n.mu.Lock()
		if m.member.assembled = m.assembled; !m.member.isFinished() {
			n.assembler.Bus.SetSender(m.member, m.assembled.SendsTo)
		}
		n.mu.Unlock()
		if m.isNew {
			n.start(m.member)
		}
	}

	n.mu.Lock()
	for _, m := range n.members {
		if !slices.Contains(members, m) && !m.isFinished() {
			n.leaving = append(n.leaving, m)
			n.settings.adopt(&pipeline.Definition{Name: m.name})
			m.Retire()
		}
	}
	n.members = members
	n.mu.Unlock()
	after := n.allInputs()
	n.retiring = slices.DeleteFunc(append(n.retiring, before...), func(in *pipeline.Input) bool { return in.IsClosed() || slices.Contains(after, in) })
}

func (n *Node) allInputs() (inputs []*pipeline.Input) {
	for _, p := range n.Pipelines() {
		inputs = append(inputs, p.Definition().Inputs...)
	}
	return inputs
}

func addressesOf(assembly *assemble.Assembly) (addresses []string) {
	for _, assembled := range assembly.Pipelines {
		addresses = append(addresses, assembled.SendsTo...)
	}
	return addresses
}
