//go:build integration && unix

package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

var languages = []string{"go", "rust", "c", "assemblyscript"}

// toolchains is the environment of an author who has wasmpipe and every language's tools on the PATH.
var toolchains struct {
	sync.Mutex
	env []string
}

func authorEnv(t *testing.T) []string {
	t.Helper()
	toolchains.Lock()
	defer toolchains.Unlock()
	if toolchains.env == nil {
		toolchains.env = append(os.Environ(), "PATH="+filepath.Dir(app.Binary(t))+":"+install(t, "toolchains")+":"+os.Getenv("PATH"))
	}
	return toolchains.env
}

// shell runs a script as an author would, without the network, and returns its standard output.
func shell(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	var log strings.Builder
	cmd := exec.Command("bash", append([]string{"-euo", "pipefail", "-c", script, "bash"}, args...)...)
	cmd.Dir, cmd.Stderr = dir, &log
	cmd.Env = append(slices.Clone(authorEnv(t)), "GOPROXY=off", "CARGO_NET_OFFLINE=true")
	cmd.Env = append(cmd.Env, "STATE_DIRECTORY="+t.TempDir(), "CACHE_DIRECTORY="+t.TempDir(), "CARGO_TARGET_DIR="+t.TempDir())
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", script, err, out, &log)
	}
	return string(out)
}

// buildExample returns the path of the module.
func buildExample(t *testing.T, folder string) string {
	t.Helper()
	module := filepath.Join(t.TempDir(), "plugin.wasm")
	shell(t, app.Path("examples"), `wasmpipe plugin build "$1" -o "$2"`, folder, module)
	return module
}

func eachLanguage(t *testing.T, test func(t *testing.T, language string)) {
	for _, language := range languages {
		t.Run(language, func(t *testing.T) { test(t, language) })
	}
}
