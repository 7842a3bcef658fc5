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

// Watch reloads whenever a file that the pipelines are made from has changed since it was read, and then held still, until the stop begins.
// The assembler must keep stamps.
func (n *Node) Watch() {
	go func() {
		var last assemble.Stamps
		for retry.Sleep(n.deadline.stop, watchPeriod, nil) {
			last = n.reloadIfChanged(last)
		}
	}()
}

// reloadIfChanged takes the stamps of the look before, and returns those of this one.
// It looks only between reloads: while it waited for one, the files could be loaded, or be half written again.
func (n *Node) reloadIfChanged(last assemble.Stamps) assemble.Stamps {
	n.reloading.Lock()
	defer n.reloading.Unlock()
	loaded := n.assembler.Stamps()
	now := loaded.Now()
	if maps.Equal(now, last) && !maps.Equal(now, loaded) {
		n.reloadAndReport()
	}
	return now
}
