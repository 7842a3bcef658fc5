// Package bundle embeds the WASM module that holds the bundled plugins.
// After a change to abi, sdk/go or plugins, rebuild it with
//
//	go run ./plugins/bundle/build
package bundle

import (
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"

	"github.com/klauspost/compress/zstd"

	"github.com/wasmpipe/wasmpipe/plugins/bundle/internal/stamp"
)

var (
	//go:embed bundle.wasm.zst
	compressed []byte
	//go:embed bundle.sum
	sum string
)

// Digest returns the SHA-256 of what Load returns, without decompressing it.
func Digest() [32]byte {
	recorded, _ := stamp.Parse(sum) // Load refuses a bundle whose stamp is unreadable.
	return recorded.Module
}

// Load returns the module, in memory of its own.
func Load() ([]byte, error) {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, fmt.Errorf("decompressing the bundled plugins: %w", err)
	}
	defer decoder.Close()
	module, err := decoder.DecodeAll(compressed, nil)
	if err != nil {
		return nil, fmt.Errorf("decompressing the bundled plugins: %w", err)
	}
	if sha256.Sum256(module) != Digest() {
		return nil, errors.New("the bundled plugins do not match bundle.sum: run `go run ./plugins/bundle/build`")
	}
	return module, nil
}
