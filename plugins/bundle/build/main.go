// Command build rebuilds the bundled Go modules whose sources have changed. Given the name of
// another module and its built file, it stores that instead. Run it from the root of the repository.
package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/zstd"

	"github.com/wasmpipe/wasmpipe/plugins/bundle/internal/stamp"
)

const modulesDir = "plugins/bundle/modules"

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "building the bundle:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 2 {
		module, err := os.ReadFile(args[1])
		if err == nil {
			module, err = withoutDebugInfo(module)
		}
		if err != nil {
			return err
		}
		return store(args[0], module)
	}
	guests, err := os.ReadDir(stamp.Guests)
	if err != nil {
		return fmt.Errorf("%w (run this from the root of the repository)", err)
	}
	for _, guest := range guests {
		if isCurrent(guest.Name()) {
			continue
		}
		module, err := compile(guest.Name())
		if err == nil {
			err = store(guest.Name(), module)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func store(name string, module []byte) error {
	sources, err := stamp.HashSources(".", name)
	if err != nil {
		return err
	}
	manifest, err := manifestOf(module)
	if err != nil {
		return fmt.Errorf("reading the manifest of %s: %w", name, err)
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBestCompression), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return err
	}
	compressed := encoder.EncodeAll(module, nil)
	base := filepath.Join(modulesDir, name)
	if err := errors.Join(replaceFile(base+".wasm.zst", compressed), replaceFile(base+".json", manifest)); err != nil {
		return err
	}
	fmt.Printf("built %s.wasm.zst: %d bytes, %d uncompressed\n", base, len(compressed), len(module))
	return replaceFile(base+".sum", []byte(stamp.Stamp{Sources: sources, Module: sha256.Sum256(module)}.String()))
}

// isCurrent checks the module too, since a merge or an interrupted build may part it from its stamp.
func isCurrent(name string) bool {
	base := filepath.Join(modulesDir, name)
	text, _ := os.ReadFile(base + ".sum")
	recorded, err := stamp.Parse(string(text))
	sources, hashErr := stamp.HashSources(".", name)
	if err != nil || hashErr != nil || recorded.Sources != sources {
		return false
	}
	compressed, _ := os.ReadFile(base + ".wasm.zst")
	decoder, err := zstd.NewReader(nil)
	if err != nil {
		return false
	}
	defer decoder.Close()
	module, err := decoder.DecodeAll(compressed, nil)
	return err == nil && sha256.Sum256(module) == recorded.Module
}

func compile(name string) ([]byte, error) {
	folder, err := os.MkdirTemp("", "bundle")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	module := filepath.Join(folder, "module.wasm")
	// -s would also strip the function names that stack traces need.
	build := stamp.GuestCommand(".", "build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-ldflags=-w -buildid=",
		"-o", module, "./"+stamp.Guests+"/"+name)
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
