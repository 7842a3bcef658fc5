package host

import (
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/host/sandbox"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/service"
	"github.com/wasmpipe/wasmpipe/runtime/internal/shared"
)

// Program is the code of a module: compiled WASM or, under go test, a plugin in
// the test's own process. Its methods are those of sandbox.Module.
type Program interface {
	Export(name string) (params, results int, ok bool)
	Instantiate(sandbox.Limits, sandbox.Host) (Running, error)
	Close()
}

// Running is an instance of a Program. Its methods are those of sandbox.Instance.
type Running interface {
	service.Clock
	Func(name string) Func
	Bytes(ptr, size uint32) ([]byte, bool)
	SetTimeout(time.Duration)
	MemorySize() int64
	Interrupt(cause error)
	Close()
}

// Func is an export of a Running program.
type Func interface {
	Call(args ...uint32) (uint32, error)
}

// Substitute makes Load and LoadBundled give program, whichever module is asked for. Call it before anything is loaded.
func (h *Host) Substitute(program Program) error {
	manifest, err := h.readManifest(program)
	if err != nil {
		return err
	}
	h.substitute = &Module{Manifest: manifest, holder: h.resources.NewHolder()}
	_, err = shared.Get(h.permanent, moduleKey(h.substitute.source.Digest), func() (compiledModule, error) {
		return compiledModule{program, manifest}, nil
	})
	return err
}

type wasmProgram struct{ *sandbox.Module }

func (p wasmProgram) Instantiate(limits sandbox.Limits, h sandbox.Host) (Running, error) {
	started, err := p.Module.Instantiate(limits, h)
	if err != nil {
		return nil, err
	}
	return wasmInstance{started}, nil
}

type wasmInstance struct{ *sandbox.Instance }

// Func keeps a nil function from becoming an interface that is not nil.
func (i wasmInstance) Func(name string) Func {
	if f := i.Instance.Func(name); f != nil {
		return f
	}
	return nil
}
