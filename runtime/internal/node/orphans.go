package node

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/observe/problem"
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
	}
}
