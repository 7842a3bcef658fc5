package assemble

import (
	"crypto/sha256"
	"encoding/json"
	"strings"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config"
	"github.com/wasmpipe/wasmpipe/runtime/internal/input"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/bus"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

func (b *builder) input(c *config.Input) *pipeline.Input {
	name := b.pipeline.Config.Name
	stats := counters(&b.inputStats, name, &c.Block)
	source, err := b.source(c, stats)
	if err != nil {
		b.fail(c.Range, "input %q: %v", c.ID, err)
	}
	in := pipeline.NewInput(c.ID, c.Name, source, stats)
	in.Fingerprint, in.Claim = fingerprint(name, c), claim(name, c)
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
		Auth: c.Auth, TLS: c.TLS,
		StateDir:    b.State.Input(b.pipeline.Config.Name, c.ID),
		Stdin:       b.Stdin,
		Log:         log,
		Problems:    b.Problems.For(b.pipeline.Config.Name, c.ID, log),
		Descriptors: b.Descriptors,
		Truncated:   &stats.Truncated,
	}
}

// fingerprint covers all that an input is made from. It is a digest because that includes credentials.
func fingerprint(pipelineName string, c *config.Input) string {
	parts := []any{pipelineName, c.ID, c.Name, c.Dir, c.Decorations, c.Auth, c.TLS, sortedJSON(c.Options.AppendJSON(nil))}
	for _, codec := range c.Codecs {
		parts = append(parts, codec.Name, sortedJSON(codec.Options.AppendJSON(nil)))
	}
	text, _ := json.Marshal(parts) // plain data always encodes
	digest := sha256.Sum256(text)
	return string(digest[:])
}

// sortedJSON makes the order of options, which means nothing to an input, not count.
func sortedJSON(object []byte) (members map[string]json.RawMessage) {
	_ = json.Unmarshal(object, &members) // it was encoded just now
	return members
}

// claim names what an input holds that its replacement would need.
func claim(pipelineName string, c *config.Input) string {
	address := c.Options.Get("address").Text()
	switch port := address[strings.LastIndexByte(address, ':')+1:]; {
	case c.Name == "stdin":
		return "stdin"
	case c.Name == bus.Name:
		return "address " + address
	case port == "0":
		return ""
	case port != "":
		return "port " + port
	}
	return "state " + pipelineName + "/" + c.ID
}

// counters returns the same counters for a plugin after every reload.
func counters[T any](known *map[[3]string]*T, pipelineName string, c *config.Block) *T {
	key := [3]string{pipelineName, c.ID, c.Name}
	if *known == nil {
		*known = map[[3]string]*T{}
	}
	if (*known)[key] == nil {
		(*known)[key] = new(T)
	}
	return (*known)[key]
}
