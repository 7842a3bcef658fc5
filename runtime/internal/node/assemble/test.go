package assemble

import (
	"errors"
	"slices"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host"
	"github.com/wasmpipe/wasmpipe/runtime/internal/input"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/bus"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// ReadWithTests is Read, with the test blocks. See config.LoadWithTests.
func (a *Assembler) ReadWithTests(contactsServers bool) (*config.Config, error) {
	return a.read(func(request config.Request, schemas config.Schemas) (*config.Config, error) {
		return config.LoadWithTests(request, schemas, contactsServers)
	}, a.newModules())
}

// AssembleTest assembles a test's pipeline alone, with the test's events for its
// inputs, one worker, a memory queue, no buffers, and standIn's plugins for its outputs.
func (a *Assembler) AssembleTest(c *config.Config, t *config.Test, standIn func(id string) plugin.Plugin) (*Assembly, error) {
	described := *t.Pipeline
	described.Inputs = nil
	described.Workers = 1
	described.DeadLetters.SweepPeriod = 0
	// Batches then end only when full, so that every run has the same ones.
	described.BatchDelay = time.Hour
	described.Queue = config.Queue{MaxBytes: 1 << 40}
	b := builder{Assembler: a, config: c, modules: a.newModules(), standIn: standIn}
	p := b.build(&described)
	p.Definition.BypassesBuffers = true

	stats := new(pipeline.InputStats)
	settings := b.inputSettings(t.From, stats)
	if settings.Name == bus.Name {
		settings.Name = "stdin"
	}
	script, err := input.NewScript(settings, t.Input, func() time.Time { return t.Now })
	if err != nil {
		b.fail(t.From.Range, "input %q: %v", t.From.ID, err)
	}
	p.Definition.Inputs = []*pipeline.Input{pipeline.NewInput(t.From.ID, t.From.Name, script, stats)}

	assembly := &Assembly{Config: c, Pipelines: []*Pipeline{p}, modules: b.modules}
	if len(b.failures) > 0 {
		assembly.Close()
		return nil, errors.Join(b.failures...)
	}
	return assembly, nil
}

// OwnTest is a test that came with a filter's options.
type OwnTest struct {
	host.OwnTest
	Pipeline *config.Pipeline
	Filter   *config.Plugin
}

// RunOwnTests configures each filter, and runs the tests that it has. Filters that are configured alike are tested once.
func (a *Assembler) RunOwnTests(c *config.Config) (tests []OwnTest, _ error) {
	b := builder{Assembler: a, config: c, modules: a.newModules(), standIn: func(string) plugin.Plugin { return new(bus.Output) }}
	assembly := &Assembly{Config: c, modules: b.modules}
	defer assembly.Close()
	seen := map[string]bool{}
	for _, whole := range c.Pipelines {
		described := *whole
		described.Inputs = nil
		p := b.build(&described)
		assembly.Pipelines = append(assembly.Pipelines, p)
		if len(b.failures) > 0 {
			return nil, errors.Join(b.failures...)
		}
		for _, stage := range p.Definition.Stages() {
			filter, isFilter := stage.Plugin.(*host.Plugin)
			if !isFilter || seen[filter.Fingerprint()] {
				continue
			}
			seen[filter.Fingerprint()] = true
			results, err := filter.RunOwnTests()
			if err != nil {
				results = []host.OwnTest{{Name: "the tests of " + stage.ID, Failure: err.Error()}}
			}
			blocks := whole.Plugins()
			block := blocks[slices.IndexFunc(blocks, func(block *config.Plugin) bool { return block.ID == stage.ID })]
			for _, result := range results {
				tests = append(tests, OwnTest{result, whole, block})
			}
		}
	}
	return tests, nil
}
