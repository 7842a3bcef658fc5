//go:build integration

package compat

import (
	"os/exec"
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
