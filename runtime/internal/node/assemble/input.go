package assemble

import (
	"github.com/wasmpipe/wasmpipe/runtime/internal/config"
	"github.com/wasmpipe/wasmpipe/runtime/internal/input"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/bus"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

func (b *builder) input(c *config.Input) *pipeline.Input {
	for _, spec := range c.Codecs {
		for _, path := range spec.Sources() {
			b.sources.noteFile(path)
		}
	}
	stats := counters(&b.inputStats, b.pipeline, &c.Block)
	source, err := b.source(c, stats)
	if err != nil {
		b.fail(c.Range, "input %q: %v", c.ID, err)
	}
	in := pipeline.NewInput(c.ID, c.Name, source, stats)
	in.Fingerprint = inputFingerprint(b.pipeline.Config.Name, b.pipeline.keys[c.ID], c)
	return in
}

func (b *builder) source(c *config.Input, stats *pipeline.InputStats) (record.Input, error) {
	if c.Name == bus.Name {
		if len(c.Codecs) > 0 || c.Auth != nil || c.TLS != nil {
			b.fail(c.Range, "A pipeline input receives whole events, and takes no codec, auth or tls")
		}
		return b.Bus.Input(c.Options.Get("address").Text(), c.Decorations), nil
	}
	return input.New(b.inputSettings(c, stats))
}

func (b *builder) inputSettings(c *config.Input, stats *pipeline.InputStats) input.Settings {
	log := b.pipeline.Log.With().Str("plugin", c.ID).Logger()
	return input.Settings{
		ID: c.ID, Name: c.Name, Dir: c.Dir, Options: c.Options, Codecs: c.Codecs, Decorations: c.Decorations,
		Auth: c.Auth, TLS: c.TLS, LogstashFields: c.LogstashFields,
		StateDir:    b.State.Input(b.pipeline.Config.Name, b.pipeline.keys[c.ID]),
		Stdin:       b.Stdin,
		Log:         log,
		Problems:    b.Problems.For(b.pipeline.Config.Name, c.ID, log),
		Descriptors: b.Descriptors,
		Truncated:   &stats.Truncated,
	}
}

// counters returns the same counters for a block after every reload.
func counters[T any](known *map[[3]string]*T, p *Pipeline, c *config.Block) *T {
	key := [3]string{p.Config.Name, p.keys[c.ID], c.Name}
	if *known == nil {
		*known = map[[3]string]*T{}
	}
	if (*known)[key] == nil {
		(*known)[key] = new(T)
	}
	return (*known)[key]
}
