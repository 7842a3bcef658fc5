package host

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/bundle"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/sandbox"
)

// bundledModule is a module in the binary, whose manifest is known without running it.
type bundledModule struct {
	name     bundle.Module
	manifest *abi.Manifest
}

var bundledModules = sync.OnceValues(func() (modules []bundledModule, _ error) {
	for _, name := range bundle.Modules() {
		manifest, err := parseManifest(name.Manifest())
		if err != nil {
			return nil, fmt.Errorf("the bundled module %s: %w", name, err)
		}
		modules = append(modules, bundledModule{name, manifest})
	}
	return modules, nil
})

// Bundled describes the plugins of all the bundled modules, and loads none. Two modules may have a plugin of one name.
func (h *Host) Bundled() (plugins []abi.Plugin, _ error) {
	if h.substitute != nil {
		return slices.Clone(h.substitute.Manifest.Plugins), nil
	}
	modules, err := bundledModules()
	for _, m := range modules {
		plugins = append(plugins, m.manifest.Plugins...)
	}
	return plugins, err
}

// LoadBundled loads the module that holds one of the plugins that Bundled gave. Its code stays until the host closes.
func (h *Host) LoadBundled(wanted *abi.Plugin) (*Module, error) {
	if h.substitute != nil {
		return h.substitute, nil
	}
	modules, err := bundledModules()
	isWanted := func(p abi.Plugin) bool {
		return p.Kind == wanted.Kind && p.Name == wanted.Name && p.Summary == wanted.Summary
	}
	i := slices.IndexFunc(modules, func(m bundledModule) bool { return slices.ContainsFunc(m.manifest.Plugins, isWanted) })
	if i < 0 {
		return nil, errors.Join(err, fmt.Errorf("no bundled module has the %s %s", wanted.Kind, wanted.Name))
	}
	m := modules[i]
	source := sandbox.Source{Name: "bundled " + string(m.name), Digest: m.name.Digest(), Load: m.name.Load}
	_, err = h.compile(h.permanent, source, m.manifest)
	return &Module{Manifest: m.manifest, source: source, holder: h.resources.NewHolder()}, err
}
