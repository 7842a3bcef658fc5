package assemble

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/config"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

// fingerprint returns a digest of plain data, which may hold credentials.
func fingerprint(parts ...any) string {
	text, _ := json.Marshal(parts) // plain data always encodes
	digest := sha256.Sum256(text)
	return hex.EncodeToString(digest[:])
}

// inputFingerprint covers all that an input is made from.
func inputFingerprint(pipelineName, key string, c *config.Input) string {
	parts := []any{pipelineName, key, c.ID, c.Name, c.Dir, c.Decorations, c.LogstashFields, c.Auth, c.TLS, unordered(c.Options)}
	for _, spec := range c.Codecs {
		parts = append(parts, spec.Name, unordered(spec.Options))
		for _, path := range spec.Sources() {
			parts = append(parts, contents(path))
		}
	}
	return fingerprint(parts...)
}

// unordered makes the order of options, which means nothing to an input, not count.
func unordered(options event.Value) (members map[string]json.RawMessage) {
	_ = json.Unmarshal(options.AppendJSON(nil), &members) // it was encoded just now
	return members
}

// contents returns a file, or the files of a folder. One that cannot be read counts as empty, and whoever needs it says why.
func contents(path string) (texts [][]byte) {
	paths := []string{path}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if !isHidden(entry.Name()) {
			paths = append(paths, filepath.Join(path, entry.Name()))
		}
	}
	for _, path := range paths {
		text, _ := os.ReadFile(path)
		texts = append(texts, text)
	}
	return texts
}

// pipelineFingerprint covers all that a built pipeline is made from.
func pipelineFingerprint(p *Pipeline) string {
	c := p.Config
	parts := []any{c.Workers, c.BatchSize, c.BatchDelay, c.Ordered, c.Queue, c.DeadLetters}
	for _, in := range p.Definition.Inputs {
		parts = append(parts, in.Fingerprint)
	}
	return fingerprint(append(parts, p.describeSteps(c.Steps))...)
}

func (p *Pipeline) describeSteps(steps []config.Step) (parts []any) {
	for _, step := range steps {
		if c := step.Plugin; c != nil {
			parts = append(parts, []any{c.ID, c.HasID, canonical(c.When), c.Decorations, c.OnError, c.Retry, c.Buffer, p.pluginFingerprints[p.keys[c.ID]]})
			continue
		}
		var cases []any
		for _, c := range step.Cases {
			cases = append(cases, canonical(c.When), p.describeSteps(c.Steps))
		}
		parts = append(parts, cases)
	}
	return parts
}

// KeepFilters puts the running pipeline's stateful filters in place of those that are configured alike, so that they keep their state.
func (p *Pipeline) KeepFilters(running *Pipeline) {
	kept := map[string]plugin.Plugin{}
	for _, old := range running.Definition.Stages() {
		isSame := running.pluginFingerprints[old.Key] == p.pluginFingerprints[old.Key]
		if isSame && old.Kind == abi.Filter && !old.Plugin.Traits().Threadsafe {
			kept[old.Key] = old.Plugin
		}
	}
	for _, stage := range p.Definition.Stages() {
		stage.Plugin = cmp.Or(kept[stage.Key], stage.Plugin)
	}
}
