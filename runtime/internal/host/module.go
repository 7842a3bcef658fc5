package host

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/plugins/bundle"
	"github.com/wasmpipe/wasmpipe/runtime/internal/host/sandbox"
)

const (
	maxModuleBytes = 128 << 20
	manifestMemory = 256 << 20
	manifestTime   = 5 * time.Second
)

// Module is a loaded module.
type Module struct {
	Manifest *abi.Manifest
	digest   [sha256.Size]byte
	compiled Program
}

// Load loads the module at path, or the bundle if that is empty. If digest is
// not empty, the module must have that SHA-256.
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
	if path != "" {
		h.Protect(path)
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	if m := h.modules[source.Digest]; m != nil {
		return m, nil
	}
	compiled, err := h.engine.Compile(source)
	if err != nil {
		return nil, err
	}
	m := &Module{digest: source.Digest, compiled: wasmProgram{compiled}}
	if m.Manifest, err = h.readManifest(m); err != nil {
		m.compiled.Close()
		return nil, fmt.Errorf("%s: %w", source.Name, err)
	}
	h.modules[source.Digest] = m
	return m, nil
}

// UnloadExcept frees every other module, none of which may have an instance.
func (h *Host) UnloadExcept(used []*Module) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for digest, m := range h.modules {
		if !slices.Contains(used, m) && digest != bundle.Digest() {
			m.compiled.Close()
			delete(h.modules, digest)
		}
	}
}

func sourceOf(path string) (sandbox.Source, error) {
	if path == "" {
		return sandbox.Source{Name: "the bundle", Digest: bundle.Digest(), Load: bundle.Load}, nil
	}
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

func (h *Host) readManifest(m *Module) (*abi.Manifest, error) {
	if params, results, ok := m.compiled.Export(abi.ExportManifest); !ok || params+results != 0 {
		return nil, errors.New("it has no manifest: a plugin exports a function " + abi.ExportManifest + " with no parameters or results")
	}
	g := newGuest(h, m, sandbox.Limits{Memory: manifestMemory, Timeout: manifestTime}, h.log)
	defer g.stop()
	answer, err := g.manifest()
	if err != nil {
		return nil, fmt.Errorf("asking for its manifest: %w", err)
	}
	manifest, err := parseManifest(answer)
	if err != nil {
		return nil, err
	}
	return manifest, checkExports(m.compiled)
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
	} {
		params, results, ok := m.Export(export.name)
		if ok && (params != export.params || results != export.results) || !ok && !export.optional {
			return fmt.Errorf("it must export %s with %d i32 parameters and %d i32 results", export.name, export.params, export.results)
		}
	}
	return nil
}
