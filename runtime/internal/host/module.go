package host

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/sandbox"
	"github.com/wasmpipe/wasmpipe/runtime/internal/shared"
)

const (
	maxModuleBytes = 128 << 20
	manifestMemory = 256 << 20
	manifestTime   = 5 * time.Second
)

// Module is a loaded module.
type Module struct {
	Manifest *abi.Manifest
	source   sandbox.Source
	holder   *shared.Holder
}

// Release says that the caller of Load will configure no more plugins from the module; Assembly.Close does so.
// Nothing else is needed to unload a module: every open instance holds its own, and the code is freed with the
// last of them. An instance that is opened after that compiles it again. Release may be called more than once.
func (m *Module) Release() { m.holder.Release() }

// moduleKey is the SHA-256 of a module.
type moduleKey [sha256.Size]byte

// compiledModule is what all users of one module share.
type compiledModule struct {
	Program
	manifest *abi.Manifest
}

// Load loads the module at path. If digest is
// not empty, the module must have that SHA-256. It stays loaded until it is released.
func (h *Host) Load(path, digest string) (*Module, error) {
	if h.substitute != nil {
		return h.substitute, nil
	}
	source, err := sourceOf(path)
	if err != nil {
		return nil, err
	}
	if actual := hex.EncodeToString(source.Digest[:]); digest != "" && !strings.EqualFold(digest, actual) {
		return nil, fmt.Errorf("%s has the SHA-256 %s, not the one given", source.Name, actual)
	}
	h.Protect(path)
	holder := h.resources.NewHolder()
	compiled, err := h.compile(holder, source, nil)
	if err != nil {
		return nil, err
	}
	return &Module{Manifest: compiled.manifest, source: source, holder: holder}, nil
}

// compile gives holder a module's code, which is compiled only if no one else holds it. It asks for the manifest if that is nil.
func (h *Host) compile(holder *shared.Holder, source sandbox.Source, manifest *abi.Manifest) (compiledModule, error) {
	return shared.Get(holder, moduleKey(source.Digest), func() (compiledModule, error) {
		compiled, err := h.engine.Compile(source)
		if err != nil {
			return compiledModule{}, err
		}
		program := wasmProgram{compiled}
		if manifest == nil {
			manifest, err = h.readManifest(program)
		}
		if err != nil {
			program.Close()
			return compiledModule{}, fmt.Errorf("%s: %w", source.Name, err)
		}
		return compiledModule{program, manifest}, nil
	})
}

func sourceOf(path string) (sandbox.Source, error) {
	info, err := os.Stat(path)
	if err != nil {
		return sandbox.Source{}, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxModuleBytes {
		return sandbox.Source{}, fmt.Errorf("%s is not a WASM module: it must be a file of at most %d MiB", path, maxModuleBytes>>20)
	}
	code, err := os.ReadFile(path)
	return sandbox.Source{Name: path, Digest: sha256.Sum256(code), Load: func() ([]byte, error) { return code, nil }}, err
}

func (h *Host) readManifest(program Program) (*abi.Manifest, error) {
	if params, results, ok := program.Export(abi.ExportManifest); !ok || params+results != 0 {
		return nil, errors.New("it has no manifest: a plugin exports a function " + abi.ExportManifest + " with no parameters or results")
	}
	g := newGuest(h, program, sandbox.Limits{Memory: manifestMemory, Timeout: manifestTime}, h.log)
	defer g.stop()
	answer, err := g.manifest()
	if err != nil {
		return nil, fmt.Errorf("asking for its manifest: %w", withDetails(err))
	}
	manifest, err := parseManifest(answer)
	if err != nil {
		return nil, err
	}
	return manifest, checkExports(program)
}

func checkExports(m Program) error {
	for _, export := range []struct {
		name            string
		params, results int
		optional        bool
	}{
		{abi.ExportConfigure, 1, 1, false},
		{abi.ExportProcess, 3, 0, false},
		{abi.ExportFlush, 2, 0, true},
		{abi.ExportClose, 1, 0, true},
		{abi.ExportTest, 1, 0, true},
	} {
		params, results, ok := m.Export(export.name)
		if ok && (params != export.params || results != export.results) || !ok && !export.optional {
			return fmt.Errorf("it must export %s with %d i32 parameters and %d i32 results", export.name, export.params, export.results)
		}
	}
	return nil
}
