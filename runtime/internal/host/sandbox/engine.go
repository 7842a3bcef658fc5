// Package sandbox compiles and runs untrusted WASM modules on wazero, within
// limits of time, memory and call depth. It knows nothing of events or plugins.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/rs/zerolog"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/wasmpipe/wasmpipe/runtime/internal/host/rewrite"
)

// features leaves out exception handling, which the rewriter has compiled away.
const features = api.CoreFeaturesV2 | experimental.CoreFeaturesTailCall | experimental.CoreFeaturesExtendedConst

// Engine compiles modules. It is safe for concurrent use.
type Engine struct {
	cache *cache // nil without a cache folder
	log   zerolog.Logger

	mu      sync.Mutex
	modules map[*Module]struct{} // nil once closed
}

// Source says where a module comes from.
type Source struct {
	Name   string                 // for messages
	Digest [32]byte               // identifies what Load returns
	Load   func() ([]byte, error) // called only when the cache lacks Digest
}

// NewEngine returns an engine that keeps compiled modules in cacheDir, or
// nowhere if that is empty. A cache that does not work only costs time.
func NewEngine(cacheDir string, log zerolog.Logger) *Engine {
	e := &Engine{log: log, modules: map[*Module]struct{}{}}
	if cacheDir != "" {
		e.cache = newCache(cacheDir)
	}
	return e
}

// Close closes every module of the engine. None of their instances may be running.
func (e *Engine) Close() {
	e.mu.Lock()
	modules := e.modules
	e.modules = nil
	e.mu.Unlock()
	for m := range modules {
		m.Close()
	}
}

// Compile validates, rewrites and compiles a module, or takes it from the cache.
func (e *Engine) Compile(src Source) (*Module, error) {
	m, err := e.compile(src)
	if err != nil {
		return nil, fmt.Errorf("module %s: %w", src.Name, err)
	}
	if err := e.adopt(m); err != nil {
		m.Close()
		return nil, fmt.Errorf("module %s: %w", src.Name, err)
	}
	return m, nil
}

func (e *Engine) adopt(m *Module) error {
	if err := m.link(); err != nil {
		return err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.modules == nil {
		return errors.New("the engine is closed")
	}
	m.engine = e
	e.modules[m] = struct{}{}
	return nil
}

func (e *Engine) forget(m *Module) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.modules, m)
}

func (e *Engine) compile(src Source) (*Module, error) {
	if e.cache != nil {
		m, err := e.cache.load(src.Digest)
		if m != nil {
			return m, nil
		}
		if err != nil {
			e.log.Warn().Err(err).Str("module", src.Name).Msg("Discarding a damaged entry of the module cache")
		}
	}
	wasm, err := src.Load()
	if err != nil {
		return nil, err
	}
	if wasm, err = rewrite.Rewrite(wasm, validate); err != nil {
		return nil, err
	}
	if e.cache == nil {
		return compileNative(wasm, "")
	}
	m, cacheErr := e.cache.store(src.Digest, wasm)
	if m == nil {
		if m, err = compileNative(wasm, ""); err != nil {
			return nil, err
		}
	}
	if cacheErr != nil {
		e.log.Warn().Err(cacheErr).Str("module", src.Name).Msg("Cannot cache the compiled module, so every start compiles it again")
	}
	return m, nil
}

// compileNative compiles a rewritten module. wazero looks for its native code
// in nativeDir and puts it there, unless that is empty.
func compileNative(wasm []byte, nativeDir string) (*Module, error) {
	m := &Module{instances: map[*Instance]struct{}{}}
	config := wazero.NewRuntimeConfig().WithCoreFeatures(features).WithDebugInfoEnabled(false)
	if nativeDir != "" {
		var err error
		if m.native, err = wazero.NewCompilationCacheWithDir(nativeDir); err != nil {
			return nil, err
		}
		config = config.WithCompilationCache(m.native)
	}
	ctx := experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0))
	m.runtime = wazero.NewRuntimeWithConfig(ctx, config)
	var err error
	if m.compiled, err = m.runtime.CompileModule(ctx, wasm); err != nil {
		m.Close()
		return nil, fmt.Errorf("compiling: %w", err)
	}
	return m, nil
}

// validate checks a module without compiling it. wazero has no call for that,
// but it asks for function listeners between the two steps, and can be stopped there.
func validate(wasm []byte) (err error) {
	type validated struct{}
	ctx := experimental.WithFunctionListenerFactory(context.Background(), experimental.FunctionListenerFactoryFunc(
		func(api.FunctionDefinition) experimental.FunctionListener { panic(validated{}) }))
	r := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter().WithCoreFeatures(features).WithDebugInfoEnabled(false))
	defer r.Close(ctx)
	defer func() {
		if p := recover(); p != nil && p != (validated{}) {
			err = fmt.Errorf("%v", p)
		}
	}()
	_, err = r.CompileModule(ctx, wasm)
	return err
}
