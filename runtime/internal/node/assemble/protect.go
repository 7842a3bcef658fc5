package assemble

import (
	"path/filepath"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config"
)

// protect keeps plugins from writing to what a reload would take for configuration or code.
func (a *Assembler) protect(c *config.Config) {
	a.Host.Protect(append([]string{a.State.Root()}, c.Files...)...)
	a.Host.ProtectMatches(a.sources.globs()...)
	for _, p := range c.Pipelines {
		for _, plugin := range p.Plugins() {
			// Other files that filters read, such as dictionaries, are data, which a pipeline may keep up to date.
			if script := plugin.Options.Get("path").Text(); plugin.Name == "ruby" && script != "" {
				if !filepath.IsAbs(script) {
					script = filepath.Join(plugin.Dir, script)
				}
				a.Host.Protect(script)
			}
		}
	}
}
