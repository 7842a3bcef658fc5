package node

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/node/assemble"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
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
	n.reloadAndReport()
}

// reloadAndReport needs the lock for reloading.
func (n *Node) reloadAndReport() {
	if !n.hold() {
		return
	}
	defer n.release()
	err := n.reload()
	n.reportReload(err)
	n.recordReload(err)
	if err != nil {
		n.log.Error().Msg("Reload failed; the pipelines go on as they were\n" + err.Error())
	} else {
		n.log.Info().Msg("Reloaded")
	}
}

func (n *Node) recordReload(err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if err != nil {
		n.reloads.Failures++
		n.reloads.LastFailure = time.Now()
		n.reloads.LastError = err
	} else {
		n.reloads.Successes++
		n.reloads.LastSuccess = time.Now()
	}
}

// update is what a reload does to one pipeline of the files. With neither a change nor isNew, the pipeline is left alone.
type update struct {
	assembled *assemble.Pipeline
	member    *member
	change    *pipeline.Change
	isNew     bool
}

func (n *Node) reload() error {
	if n.IsStopping() {
		return errors.New("the process is stopping")
	}
	assembly, err := n.assembler.Assemble()
	if err != nil {
		return err
	}
	defer assembly.Close()
	if err := n.endRemovedNamesakes(assembly); err != nil {
		return err
	}
	n.keepInputs(assembly)

	var updates []update
	for _, assembled := range assembly.Pipelines {
		u, err := n.prepare(assembled)
		if err != nil {
			for _, prepared := range updates {
				err = errors.Join(err, prepared.discard())
			}
			return err
		}
		updates = append(updates, u)
	}
	n.commit(updates, assembly)
	return nil
}

const (
	// namesakeGrace is how long a removed pipeline that is put back may go on draining.
	namesakeGrace = time.Second
	// namesakeWait is how long it may then take to finish.
	namesakeWait = 30 * time.Second
)

// endRemovedNamesakes ends the removed pipelines that the files have again, since the new ones need their folders.
// What they leave in a queue or as dead letters, the new ones take up.
func (n *Node) endRemovedNamesakes(assembly *assemble.Assembly) error {
	n.mu.Lock()
	removed := slices.Clone(n.removed)
	n.mu.Unlock()
	for _, m := range removed {
		if !slices.ContainsFunc(assembly.Pipelines, func(p *assemble.Pipeline) bool { return p.Config.Name == m.name }) {
			continue
		}
		retry.Sleep(n.deadline.stop, namesakeGrace, m.finished)
		if m.isFinished() {
			continue
		}
		m.giveUp(errStopping)
		retry.Sleep(n.deadline.stop, namesakeWait, m.finished)
		if !m.isFinished() {
			return fmt.Errorf("pipeline %q, which an earlier reload removed, has not finished yet", m.name)
		}
	}
	return nil
}

func (n *Node) prepare(assembled *assemble.Pipeline) (u update, err error) {
	d := assembled.Definition
	m := n.member(d.Name)
	u = update{assembled: assembled, member: m}
	switch {
	case m != nil && !m.isFinished():
		if assembled.Fingerprint == m.assembled.Fingerprint && slices.Equal(d.Inputs, m.Definition().Inputs) {
			return u, nil
		}
		assembled.KeepFilters(m.assembled)
		if u.change, err = m.Prepare(d); err != nil {
			return u, fmt.Errorf("pipeline %q: %w", d.Name, err)
		}
	case m == nil || slices.ContainsFunc(d.Inputs, func(in *pipeline.Input) bool { return !in.IsClosed() }):
		u.isNew = true
		u.member, err = n.open(assembled)
	}
	return u, err
}

func (u update) discard() error {
	if u.change != nil {
		u.change.Discard()
	} else if u.isNew {
		return u.member.discard()
	}
	return nil
}

func (n *Node) commit(updates []update, assembly *assemble.Assembly) {
	// Keep the new addresses in use until every sender has moved.
	n.assembler.Bus.SetSender(n, assembly.Addresses())
	defer n.assembler.Bus.SetSender(n, nil)

	inputsBefore := n.allInputs()
	members := make([]*member, len(updates))
	// Downstream first, since a mended receiver frees its senders.
	for _, i := range assembly.DownstreamFirst() {
		n.apply(updates[i])
		members[i] = updates[i].member
	}
	n.replaceMembers(members)
	n.reportStrays()
	inputsAfter := n.allInputs()
	n.retiredInputs = slices.DeleteFunc(append(n.retiredInputs, inputsBefore...), func(in *pipeline.Input) bool {
		return in.IsClosed() || slices.Contains(inputsAfter, in)
	})
}

func (n *Node) apply(u update) {
	m := u.member
	switch {
	case u.isNew:
		if n.member(m.name) != nil {
			n.Problems().ClearPipeline(m.name) // those of the finished one that it replaces
		}
		n.assembler.Bus.SetSender(m, u.assembled.SendsTo)
		n.settings.adopt(m.Definition())
		n.start(m)
	case u.change != nil:
		n.commitKeys(u.assembled)
		m.letters.SetOptions(n.letterOptions(u.assembled))
		u.change.Commit()
		n.reportOrphans(m)
		n.settings.adopt(m.Definition())
		n.mu.Lock()
		defer n.mu.Unlock()
		m.assembled = u.assembled
		if !m.isFinished() {
			n.assembler.Bus.SetSender(m, u.assembled.SendsTo)
		}
	default:
		n.settings.forgetChanges(m.name)
		if u.assembled.Fingerprint == m.assembled.Fingerprint {
			m.Definition().Sources.Store(u.assembled.Definition.Sources.Load())
		}
	}
}

// replaceMembers has the pipelines that are not among members drain.
func (n *Node) replaceMembers(members []*member) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, m := range n.members {
		if slices.ContainsFunc(members, func(kept *member) bool { return kept.name == m.name }) {
			continue
		}
		n.settings.adopt(&pipeline.Definition{Name: m.name})
		if m.isFinished() {
			n.Problems().ClearPipeline(m.name)
		} else {
			n.removed = append(n.removed, m)
			m.Retire()
		}
	}
	n.members = members
}
