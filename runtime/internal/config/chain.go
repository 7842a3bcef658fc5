package config

import (
	"fmt"
	"maps"
	"slices"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config/syntax"
)

// maxUsedBlocks stops chains that use each other twice from growing without bound.
const maxUsedBlocks = 20_000

// chain is a named run of steps, which "use" puts in a pipeline.
type chain struct {
	block          *syntax.Block
	isOpen, isUsed bool
}

func (l *loader) declareChains(blocks []*syntax.Block) {
	names := map[string]Range{}
	for _, block := range blocks {
		if name, ok := l.label(block); ok {
			l.claim(names, "chain name", name, block.Labels[0].Range)
			l.chains[name] = &chain{block: block}
		}
	}
}

// use reads a chain's steps afresh, so that each use has plugins of its own.
func (r *pipelineReader) use(block *syntax.Block) []Step {
	name, ok := r.label(block)
	if !ok {
		return nil
	}
	r.open(block.Body, fmt.Sprintf("use %q", name)).close()
	c := r.chains[name]
	switch at := block.Labels[0].Range; {
	case c == nil:
		r.errorf(at, "there is no chain %q%s", name, suggest(name, slices.Sorted(maps.Keys(r.chains))))
	case c.isOpen:
		r.errorf(at, "the chain %q uses itself", name)
	case r.usedBlocks > maxUsedBlocks:
		r.errorf(at, "the chains of this pipeline come to more than %d blocks", maxUsedBlocks)
	default:
		return r.chainSteps(name, c)
	}
	return nil
}

func (r *pipelineReader) chainSteps(name string, c *chain) []Step {
	c.isOpen = true
	c.isUsed = true
	r.usedBlocks += countBlocks(c.block.Body)
	b := r.open(c.block.Body, fmt.Sprintf("chain %q", name))
	steps := r.steps(b)
	b.close()
	c.isOpen = false
	return steps
}

func countBlocks(body *syntax.Body) int {
	count := len(body.Blocks)
	for _, block := range body.Blocks {
		count += countBlocks(block.Body)
	}
	return count
}

// checkUnusedChains reports the errors of chains that no pipeline has.
func (l *loader) checkUnusedChains() {
	for _, name := range slices.Sorted(maps.Keys(l.chains)) {
		if c := l.chains[name]; !c.isUsed {
			r := &pipelineReader{loader: l, ids: map[string]Range{}}
			r.chainSteps(name, c)
		}
	}
}
