package node

import (
	"slices"

	"github.com/wasmpipe/wasmpipe/runtime/internal/node/assemble"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/bus"
)

// keepInputs puts running inputs in place of their equals, and has each new one wait for any old one that holds what it claims.
func (n *Node) keepInputs(assembly *assemble.Assembly) {
	going := n.allInputs()
	var coming []*pipeline.Input
	for _, assembled := range assembly.Pipelines {
		inputs := assembled.Definition.Inputs
		for i, in := range inputs {
			at := slices.IndexFunc(going, func(old *pipeline.Input) bool { return canStandIn(old, in) })
			if at < 0 {
				coming = append(coming, in)
				continue
			}
			inputs[i] = going[at]
			going = slices.Delete(going, at, at+1)
		}
	}
	for _, in := range coming {
		for _, old := range slices.Concat(going, n.retiredInputs) {
			in.WaitFor(old)
		}
	}
}

// canStandIn counts an input that has ended as still there, so that files are not
// read twice, except for a pipeline input, which may have new senders.
func canStandIn(old, in *pipeline.Input) bool {
	return old.Fingerprint == in.Fingerprint && (old.Name != bus.Name || !old.IsClosed())
}

// allInputs returns the inputs of the pipelines that the files have.
func (n *Node) allInputs() (inputs []*pipeline.Input) {
	for _, p := range n.Pipelines() {
		inputs = append(inputs, p.Definition().Inputs...)
	}
	return inputs
}
