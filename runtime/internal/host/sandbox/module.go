package sandbox

import (
	"context"
	"slices"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
)

// Module is a compiled module. It is safe for concurrent use.
type Module struct {
	engine   *Engine
	native   wazero.CompilationCache // nil without a cache
	runtime  wazero.Runtime          // its own, so that each module has its own cache entry
	compiled wazero.CompiledModule
	exports  map[string]api.FunctionDefinition
	memory   api.MemoryDefinition
	image    image
	// unmap is nil unless the module's code is mapped from the cache.
	unmap func()

	mu        sync.Mutex
	instances map[*Instance]struct{} // nil once closed
}

// Export reports the shape of an exported function, if it takes and returns only i32.
func (m *Module) Export(name string) (params, results int, ok bool) {
	def, ok := m.exports[name]
	if !ok || !allI32(def.ParamTypes()) || !allI32(def.ResultTypes()) {
		return 0, 0, false
	}
	return len(def.ParamTypes()), len(def.ResultTypes()), true
}

func allI32(types []api.ValueType) bool {
	return !slices.ContainsFunc(types, func(t api.ValueType) bool { return t != api.ValueTypeI32 })
}

// Close frees the module and closes its instances, none of which may be running.
func (m *Module) Close() {
	m.mu.Lock()
	instances := m.instances
	m.instances = nil
	m.mu.Unlock()
	if instances == nil {
		return
	}
	for i := range instances {
		i.Close()
	}
	m.image.close()
	_ = m.runtime.Close(context.Background())
	if m.native != nil {
		_ = m.native.Close(context.Background())
	}
	if m.unmap != nil {
		m.unmap()
	}
	if m.engine != nil {
		m.engine.forget(m)
	}
}

// adopt ties an instance's life to the module's, unless that is over.
func (m *Module) adopt(i *Instance) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.instances != nil {
		m.instances[i] = struct{}{}
	}
	return m.instances != nil
}

func (m *Module) forget(i *Instance) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.instances, i)
}
