package node

import (
	"maps"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/node/assemble"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/retry"
)

// watchPeriod is how often files are looked at. Polling sees through replaced
// links, as in a mounted ConfigMap, where change notices do not.
const watchPeriod = 250 * time.Millisecond

// Watch reloads whenever a file that the pipelines are made from has changed and then held still, until the stop begins.
func (n *Node) Watch() {
	loaded := n.assembler.Stamps()
	go func() {
		last := loaded
		for retry.Sleep(n.deadline.stop, watchPeriod, nil) {
			now := n.assembler.Stamps()
			if maps.Equal(now, last) && !maps.Equal(now, loaded) {
				n.Reload()
				loaded = n.stampsAfterReload(now)
			}
			last = now
		}
	}()
}

// stampsAfterReload counts the files that a reload newly named as they are now, and the rest as they were before it.
func (n *Node) stampsAfterReload(before assemble.Stamps) assemble.Stamps {
	stamps := n.assembler.Stamps()
	for path := range stamps {
		if stamp, ok := before[path]; ok {
			stamps[path] = stamp
		}
	}
	return stamps
}
