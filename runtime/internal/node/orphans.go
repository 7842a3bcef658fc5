package node

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
)

const orphanPeriod = 2 * time.Second

var bufferOrphaned = problem.Kind{
	Code:    "buffer_orphaned",
	Summary: "a persisted buffer holds events, but its output is gone or no longer has it",
	Advice:  "put the output back, or send them to another with 'wasmpipe buffer replay', or delete the buffer's folder",
}

// reportOrphans raises or clears the problem of a pipeline's persisted buffers that nothing delivers.
func (n *Node) reportOrphans(m *member) {
	if m.Definition().BypassesBuffers {
		return
	}
	problems := n.Problems().For(m.name, "", n.log.With().Str("pipeline", m.name).Logger())
	names := m.OrphanedBuffers()
	m.hasOrphans.Store(len(names) > 0)
	if len(names) == 0 {
		problems.Clear(bufferOrphaned)
		return
	}
	problems.Raise(bufferOrphaned, fmt.Sprintf("%s, in %s", strings.Join(names, ", "), n.assembler.State.Buffers(m.name)))
}

// watchOrphans notices when they have been replayed or deleted, which another process may do.
func (n *Node) watchOrphans(ctx context.Context, m *member) {
	for retry.Sleep(ctx, orphanPeriod, nil) {
		if m.hasOrphans.Load() {
			n.reportOrphans(m)
		}
		if n.hasStrays.Load() {
			n.reportStrays()
		}
	}
}

// strays returns the orphans of the pipelines that the process does not have, each as PIPELINE/BUFFER.
func (n *Node) strays() (names []string) {
	state := n.assembler.State
	entries, _ := os.ReadDir(state.Root()) // there is no folder until something has been stored
	members := n.allMembers()
	for _, entry := range entries {
		if slices.ContainsFunc(members, func(m *member) bool { return m.name == entry.Name() }) {
			continue
		}
		for _, name := range pipeline.OrphanedBuffers(state.Buffers(entry.Name()), nil) {
			names = append(names, entry.Name()+"/"+name)
		}
	}
	return names
}

// reportStrays raises or clears their problem, which is the whole process's.
func (n *Node) reportStrays() {
	n.findingStrays.Lock()
	defer n.findingStrays.Unlock()
	// A replay runs only some of the files' pipelines.
	if slices.ContainsFunc(n.allMembers(), func(m *member) bool { return m.Definition().BypassesBuffers }) {
		return
	}
	problems := n.Problems().For("", "", n.log)
	names := n.strays()
	n.hasStrays.Store(len(names) > 0)
	if len(names) == 0 {
		problems.Clear(bufferOrphaned)
		return
	}
	problems.Raise(bufferOrphaned, fmt.Sprintf("%s, in %s", strings.Join(names, ", "), n.assembler.State.Root()))
}

// replayBuffer sends an orphan of p, or one that is named as PIPELINE/BUFFER, to p's output with that id.
func (n *Node) replayBuffer(ctx context.Context, p *pipeline.Pipeline, name, id string) (pipeline.Replayed, error) {
	owner, buffer, hasOwner := strings.Cut(name, "/")
	if !hasOwner {
		return p.ReplayBuffer(ctx, name, id)
	}
	if strays := n.strays(); !slices.Contains(strays, name) {
		return pipeline.Replayed{}, fmt.Errorf("there is no buffer %q that holds events and has no pipeline; those that do: %q", name, strays)
	}
	return p.ReplayFolder(ctx, filepath.Join(n.assembler.State.Buffers(owner), buffer), id)
}
