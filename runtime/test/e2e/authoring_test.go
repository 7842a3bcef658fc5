//go:build integration

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestVerifyFindsFlaws(t *testing.T) {
	t.Parallel()
	module := app.Module(t, "runtime/test/e2e/testdata/flawed")
	for _, c := range []struct {
		plugin, finding string
		status          int
	}{
		{"leaky", `FAILED +memory`, 1},
		{"counting", `WARNING +threadsafe .*"n" depends on how events are spread`, 0},
		{"fragile", `FAILED +odd values .*index out of range`, 1},
	} {
		if r := app.Command(t, "plugin", "verify", module, "--plugin", c.plugin); r.Status != c.status || !regexp.MustCompile(c.finding).MatchString(r.Stdout) {
			t.Errorf("%s: status %d\n%s%s", c.plugin, r.Status, r.Stdout, r.Stderr)
		}
	}
	app.Command(t, "plugin", "verify", app.Path("README.md")).Want(1)
}

func TestANewGoPluginBuildsAndPasses(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "shout")
	app.Command(t, "plugin", "new", dir, "--lang", "go").Want(0)
	app.Command(t, "plugin", "new", dir, "--lang", "go").Want(2, "already exists")
	app.Command(t, "plugin", "build", dir).Want(0)
	app.Command(t, "test", dir).Want(0)

	if err := os.WriteFile(filepath.Join(dir, "main.go"), []byte("package main\nfunc main() { oops }\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	app.Command(t, "plugin", "build", dir).Want(1, "oops")
	app.Command(t, "test", dir).Want(0) // the last whole module is still there
}

func TestANewGoPluginPassesGoTest(t *testing.T) {
	t.Parallel()
	path := "PATH=" + filepath.Dir(app.Binary(t)) + string(os.PathListSeparator) + os.Getenv("PATH")
	for _, kind := range []string{"filter", "output"} {
		dir := filepath.Join(t.TempDir(), "my-"+kind)
		app.Command(t, "plugin", "new", dir, "--lang", "go", "--kind", kind).Want(0)
		// Without folders in the build cache's keys, the copy of the SDK is compiled only once.
		test := exec.Command("go", "test", "-trimpath", "-vet=off", "-v")
		test.Dir = dir
		test.Env = append(os.Environ(), path, "WASMPIPE=")
		if out, err := test.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS") {
			t.Errorf("%s: %v\n%s", kind, err, out)
		}
	}
}
