package assemble

import (
	"errors"

	"github.com/wasmpipe/wasmpipe/runtime/internal/config"
)

// Check is Assemble, but finds more errors in one run. When some blocks have
// errors, it still configures the others, which is what finds a bad pattern or time zone.
func (a *Assembler) Check() (*Assembly, error) {
	assembly, err := a.Assemble()
	var invalid *config.InvalidError
	if !errors.As(err, &invalid) {
		return assembly, err
	}
	rest := &Assembly{Config: invalid.Rest, modules: a.newModules()}
	defer rest.Close()
	failures := []error{err}
	for _, described := range invalid.Rest.Pipelines {
		b := builder{Assembler: a, config: invalid.Rest, modules: rest.modules}
		rest.Pipelines = append(rest.Pipelines, b.build(described))
		failures = append(failures, b.failures...)
	}
	return nil, errors.Join(failures...)
}
