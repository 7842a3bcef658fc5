package assemble

import (
	"errors"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config"
)

// AssembleText assembles the first pipeline of a text, linked to no other and without buffers. See config.LoadText.
func (a *Assembler) AssembleText(name, dir, text string) (*Assembly, error) {
	loaded := a.newModules()
	c, err := a.read(func(_ config.Request, schemas config.Schemas) (*config.Config, error) {
		return config.LoadText(name, dir, text, schemas)
	}, loaded)
	if err != nil {
		return nil, err
	}
	b := builder{Assembler: a, config: c, modules: loaded}
	assembly := &Assembly{Config: c, Pipelines: []*Pipeline{b.build(c.Pipelines[0])}, modules: loaded}
	if len(b.failures) > 0 {
		assembly.Close()
		return nil, errors.Join(b.failures...)
	}
	assembly.Pipelines[0].Definition.BypassesBuffers = true
	return assembly, nil
}
