// Package toolchain builds a plugin's folder with its language's own tools.
package toolchain

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// build is one run of a toolchain.
type build struct {
	ctx context.Context
	// dir and module are absolute.
	dir, module string
	messages    io.Writer
}

// Build compiles the plugin in dir to module, which is replaced only by a whole one. The tools write to messages.
func Build(ctx context.Context, dir, module string, messages io.Writer) (err error) {
	b := build{ctx: ctx, messages: messages}
	if b.dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	compile, err := b.choose()
	if err != nil {
		return err
	}
	if module, err = filepath.Abs(module); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(module), 0o777); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(module), ".build")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	b.module = filepath.Join(scratch, "plugin.wasm")
	if err := compile(); err != nil {
		return err
	}
	return os.Rename(b.module, module)
}

func (b *build) choose() (func() error, error) {
	if _, err := os.ReadDir(b.dir); err != nil {
		return nil, err
	}
	switch {
	case b.has("Cargo.toml"):
		return b.rust, nil
	case b.has("asconfig.json"):
		return b.assemblyScript, nil
	case len(b.files(".go")) > 0:
		return b.golang, nil
	case len(b.files(".zig")) > 0:
		return b.zig, nil
	case len(b.files(cExtensions...)) > 0:
		return b.c, nil
	case len(b.files(".wat")) > 0:
		return b.wat, nil
	}
	return nil, fmt.Errorf("%s has no Cargo.toml, asconfig.json, or .go, .c, .cpp, .zig or .wat file; make a plugin with 'wasmpipe plugin new'", b.dir)
}

func (b *build) has(name string) bool {
	_, err := os.Stat(filepath.Join(b.dir, name))
	return err == nil
}

// files returns the folder's files of some extensions, spelled so that no tool takes one for a flag.
func (b *build) files(extensions ...string) (names []string) {
	entries, _ := os.ReadDir(b.dir) // choose has reported any failure
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && name[0] != '.' && slices.Contains(extensions, filepath.Ext(name)) {
			names = append(names, "./"+name)
		}
	}
	return names
}

func isInstalled(tool string) bool {
	_, err := exec.LookPath(tool)
	return err == nil
}

func (b *build) command(tool string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.ctx, tool, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = b.dir, b.messages, b.messages
	return cmd
}

// run says how to install the command's tool if that is missing.
func run(cmd *exec.Cmd, howToInstall string) error {
	if cmd.Err != nil {
		return fmt.Errorf("%s is not on the PATH: %s", cmd.Args[0], howToInstall)
	}
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s failed: %w", filepath.Base(cmd.Args[0]), err)
	}
	return nil
}
