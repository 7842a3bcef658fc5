// Command build rebuilds the embedded bundle if its sources have changed. Run
// it from the root of the repository.
package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/klauspost/compress/zstd"

	"github.com/wasmpipe/wasmpipe/plugins/bundle/internal/stamp"
)

const (
	bundlePath = "plugins/bundle/bundle.wasm.zst"
	stampPath  = "plugins/bundle/bundle.sum"
)

func main() {
	if err := rebuild(); err != nil {
		fmt.Fprintln(os.Stderr, "building the bundle:", err)
		os.Exit(1)
	}
}

func rebuild() error {
	sources, err := stamp.HashSources(os.DirFS("."))
	if err != nil {
		return fmt.Errorf("%w (run this from the root of the repository)", err)
	}
	if isCurrent(sources) {
		return nil
	}
	module, err := compile()
	if err != nil {
		return err
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBestCompression), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return err
	}
	compressed := encoder.EncodeAll(module, nil)
	if err := replaceFile(bundlePath, compressed); err != nil {
		return err
	}
	fmt.Printf("built %s: %d bytes, %d uncompressed\n", bundlePath, len(compressed), len(module))
	return replaceFile(stampPath, []byte(stamp.Stamp{Sources: sources, Module: sha256.Sum256(module)}.String()))
}

// isCurrent checks the module too, since a merge or an interrupted build may part it from its stamp.
func isCurrent(sources [sha256.Size]byte) bool {
	text, _ := os.ReadFile(stampPath)
	recorded, err := stamp.Parse(string(text))
	if err != nil || recorded.Sources != sources {
		return false
	}
	compressed, _ := os.ReadFile(bundlePath)
	decoder, err := zstd.NewReader(nil)
	if err != nil {
		return false
	}
	defer decoder.Close()
	module, err := decoder.DecodeAll(compressed, nil)
	return err == nil && sha256.Sum256(module) == recorded.Module
}

func compile() ([]byte, error) {
	folder, err := os.MkdirTemp("", "bundle")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	module := filepath.Join(folder, "bundle.wasm")
	// -s would also strip the function names that stack traces need.
	build := exec.Command("go", "build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false",
		"-ldflags=-w -buildid=", "-o", module, "./plugins/bundle/guest")
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return nil, fmt.Errorf("go build: %w", err)
	}
	return os.ReadFile(module)
}

// replaceFile renames into place, so that a build running alongside never embeds half a file.
func replaceFile(path string, data []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err := errors.Join(err, file.Chmod(0o644), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
