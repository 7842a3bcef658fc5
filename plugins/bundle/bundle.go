// Package bundle embeds the WASM modules that hold the bundled plugins. There are several, so that a
// pipeline loads only those that it uses. Each folder of guest/ is the main package of one.
// After a change to abi, sdk/go or plugins, rebuild them with
//
//	go run ./plugins/bundle/build
package bundle

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/wasmpipe/wasmpipe/plugins/bundle/internal/stamp"
)

// files has, for each module, NAME.wasm.zst, its manifest as NAME.json, and its stamp as NAME.sum.
//
//go:embed modules
var files embed.FS

// Module is the name of a bundled module.
type Module string

// Modules returns them all, by name.
func Modules() (modules []Module) {
	manifests, _ := fs.Glob(files, "modules/*.json") // the pattern is valid
	for _, name := range manifests {
		modules = append(modules, Module(strings.TrimSuffix(path.Base(name), ".json")))
	}
	return modules
}

// read returns nothing for a file that is lacking, which Load then refuses.
func (m Module) read(suffix string) []byte {
	data, _ := files.ReadFile("modules/" + string(m) + suffix)
	return data
}

// Manifest returns the module's manifest as JSON, so that its plugins are known without running it.
func (m Module) Manifest() []byte { return m.read(".json") }

// Digest returns the SHA-256 of what Load returns, without decompressing it.
func (m Module) Digest() [32]byte {
	recorded, _ := stamp.Parse(string(m.read(".sum"))) // Load refuses a module whose stamp is unreadable.
	return recorded.Module
}

// Load returns the module, in memory of its own.
func (m Module) Load() ([]byte, error) {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, fmt.Errorf("decompressing the bundled plugins: %w", err)
	}
	defer decoder.Close()
	module, err := decoder.DecodeAll(m.read(".wasm.zst"), nil)
	if err != nil {
		return nil, fmt.Errorf("decompressing the bundled plugins: %w", err)
	}
	if sha256.Sum256(module) != m.Digest() {
		return nil, fmt.Errorf("the bundled module does not match %s.sum: run `go run ./plugins/bundle/build`", m)
	}
	return module, nil
}
