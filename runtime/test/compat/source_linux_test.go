//go:build integration

package compat

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestGoSourceCompilesAndRuns(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		module := r.build(t, "go", "go")
		r.tryPlugins(t, module, module)
	})
}

func TestCSourceCompilesAndRuns(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		if out, err := exec.Command(app.Path(".ci/install"), "debian", "clang:clang", "wasm-ld:lld").CombinedOutput(); err != nil {
			t.Fatalf("installing clang: %v\n%s", err, out)
		}
		r.tryPlugins(t, r.build(t, "tour", "c"), r.build(t, "webhook", "c"))
	})
}

func TestRustAndAssemblyScriptSourcesCompileAndRun(t *testing.T) {
	var log strings.Builder
	install := exec.Command(app.Path(".ci/install"), "toolchains")
	install.Stderr = &log
	folders, err := install.Output()
	if err != nil {
		t.Fatalf("installing the toolchains: %v\n%s", err, &log)
	}
	path := "PATH=" + strings.TrimSpace(string(folders)) + ":" + os.Getenv("PATH")
	for _, language := range []string{"rust", "assemblyscript"} {
		t.Run(language, func(t *testing.T) {
			eachRelease(t, func(t *testing.T, r release) {
				r.tryPlugins(t, r.build(t, "tour-"+language, language, path), r.build(t, "webhook-"+language, language, path))
			})
		})
	}
}
