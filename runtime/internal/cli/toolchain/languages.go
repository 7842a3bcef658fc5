package toolchain

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	rustTarget = "wasm32-unknown-unknown"
	installZig = "install Zig from https://ziglang.org/download"
)

var cExtensions = []string{".c", ".cc", ".cpp"}

func (b *build) golang() error {
	cmd := b.command("go", "build", "-buildmode=c-shared", "-buildvcs=false", "-trimpath", "-o", b.module, ".")
	cmd.Env = append(cmd.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	if b.has("go.mod") {
		// A workspace above would refuse a module that it does not list.
		cmd.Env = append(cmd.Env, "GOWORK=off")
	}
	return run(cmd, "install Go 1.26 or later from https://go.dev/dl")
}

func (b *build) rust() error {
	const addTarget = "run 'rustup target add " + rustTarget + "', or install conda-forge's rust-std-" + rustTarget
	where := b.command("rustc", "--print", "target-libdir", "--target", rustTarget)
	where.Stdout, where.Stderr = nil, nil
	if folder, err := where.Output(); err == nil {
		if _, err := os.Stat(strings.TrimSpace(string(folder))); err != nil {
			return errors.New("the WASM target of Rust is missing: " + addTarget)
		}
	}
	var reports bytes.Buffer
	cmd := b.command("cargo", "build", "--release", "--target", rustTarget, "--message-format", "json-render-diagnostics")
	cmd.Stdout = &reports
	if err := run(cmd, "install Rust from https://rustup.rs, and then "+addTarget); err != nil {
		return err
	}
	built := ""
	for line := range bytes.Lines(reports.Bytes()) {
		var report struct{ Filenames []string }
		_ = json.Unmarshal(line, &report) // build scripts may print anything
		for _, name := range report.Filenames {
			if filepath.Ext(name) == ".wasm" {
				built = name
			}
		}
	}
	if built == "" {
		return errors.New(`cargo built no module: Cargo.toml needs crate-type = ["cdylib"] under [lib]`)
	}
	code, err := os.ReadFile(built)
	return errors.Join(err, os.WriteFile(b.module, code, 0o666))
}

func (b *build) c() error {
	const howToInstall = "install clang and lld (Debian: apt install clang lld; macOS: brew install llvm lld), or " + installZig
	// With the stack first, an overflow traps instead of overwriting data.
	args := slices.Concat([]string{
		"-mbulk-memory", "-ffreestanding", "-fno-exceptions", "-Wall", "-Wl,--no-entry", "-Wl,-z,stack-size=262144", "-o", b.module,
	}, b.files(cExtensions...))
	if len(b.files(".c")) == 0 {
		args = append(args, "-std=c++20", "-fno-rtti") // older C++ has no designated initialisers
	}
	switch {
	case isInstalled("clang") && isInstalled("wasm-ld"):
		// A plain -O2 also runs any wasm-opt on the PATH, which strips the names that stack traces show.
		return run(b.command("clang", append([]string{"--target=wasm32", "-Xclang", "-O2", "-nostdlib", "-Wl,--stack-first"}, args...)...), howToInstall)
	case isInstalled("zig"):
		return run(b.command("zig", append([]string{"cc", "--target=wasm32-freestanding", "-O2", "-nostdlib"}, args...)...), howToInstall)
	}
	return errors.New("neither clang with wasm-ld nor zig is on the PATH: " + howToInstall)
}

// zig builds plugin.zig, or else the first Zig file, with the C files that hold the SDK's implementation.
func (b *build) zig() error {
	root := b.files(".zig")[0]
	if b.has("plugin.zig") {
		root = "./plugin.zig"
	}
	return run(b.command("zig", slices.Concat([]string{
		"build-exe", "-target", "wasm32-freestanding", "-mcpu", "generic+bulk_memory", "-O", "ReleaseSafe", "-fno-entry", "-rdynamic",
		"-I", ".", "-femit-bin=" + b.module, root,
	}, b.files(".c"))...), installZig)
}

func (b *build) assemblyScript() error {
	tool := filepath.Join(b.dir, "node_modules", ".bin", "asc")
	if !isInstalled(tool) {
		tool = "asc"
	}
	args := []string{"--outFile", b.module}
	// asconfig.json cannot name a transform in a subfolder, which asc would take for a package.
	var settings struct{ Extends string }
	text, _ := os.ReadFile(filepath.Join(b.dir, "asconfig.json"))
	_ = json.Unmarshal(text, &settings) // asc reports any fault
	if transform := filepath.Join(filepath.Dir(settings.Extends), "keep-frames.mjs"); b.has(transform) {
		args = append(args, "--transform", filepath.Join(b.dir, transform))
	}
	return run(b.command(tool, args...), "install Node.js, and run 'npm install' in "+b.dir+", or 'npm install -g assemblyscript'")
}

func (b *build) wat() error {
	return run(b.command("wat2wasm", slices.Concat([]string{"--debug-names", "-o", b.module}, b.files(".wat"))...), "install wabt (Debian: apt install wabt)")
}
