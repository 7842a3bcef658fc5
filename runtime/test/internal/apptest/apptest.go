// Package apptest lets tests drive the real wasmpipe binary.
package apptest

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// App builds the binary and WASM modules for one test package, each on first
// use. Its zero value is ready for Main, and it is safe for parallel tests.
type App struct {
	// Prebuilt, if set, is the absolute path of a binary to test instead.
	Prebuilt string

	root   string   // of the repository
	dir    string   // holds what is built, and the compilation cache
	builds sync.Map // of func() error, by the path that each makes
	warmed sync.Map // of *sync.Once, by the path of the module that each compiles
}

// Main runs the package's tests, removes what they built and returns the exit status.
func (a *App) Main(m *testing.M) int {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err == nil {
		a.root = filepath.Dir(strings.TrimSpace(string(goMod)))
		a.dir, err = os.MkdirTemp("", "wasmpipe-test")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "preparing to build wasmpipe:", err)
		return 1
	}
	defer os.RemoveAll(a.dir)
	return m.Run()
}

// Path returns where a file of the repository is, given its slash-separated name.
func (a *App) Path(name string) string { return filepath.Join(a.root, filepath.FromSlash(name)) }

// Binary returns the path of wasmpipe.
func (a *App) Binary(t testing.TB) string {
	t.Helper()
	if a.Prebuilt != "" {
		return a.Prebuilt
	}
	name := "wasmpipe"
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	// Leaving out DWARF shortens the link. Stack traces do not need it.
	return a.build(t, name, nil, "-ldflags=-w", "./runtime/cmd/wasmpipe")
}

// Module returns the path, with forward slashes for HCL, of the WASM module
// built from a Go package such as "examples/filters/faulty".
func (a *App) Module(t testing.TB, pkg string) string {
	t.Helper()
	name := strings.ReplaceAll(path.Clean(pkg), "/", "-") + ".wasm"
	module := a.build(t, name, []string{"GOOS=wasip1", "GOARCH=wasm"}, "-buildmode=c-shared", "./"+pkg)
	a.warmCache(t, module)
	return filepath.ToSlash(module)
}

func (a *App) build(t testing.TB, name string, env []string, args ...string) string {
	t.Helper()
	target := filepath.Join(a.dir, name)
	once, _ := a.builds.LoadOrStore(target, sync.OnceValue(func() error {
		a.listSources()
		// -trimpath is part of the build cache's keys, and every other build of this project has it.
		build := exec.Command("go", append([]string{"build", "-trimpath", "-buildvcs=false", "-o", target}, args...)...)
		build.Dir, build.Env = a.root, append(os.Environ(), env...)
		if out, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("building %s: %w\n%s", name, err, out)
		}
		return nil
	}))
	if err := once.(func() error)(); err != nil {
		t.Fatal(err)
	}
	return target
}

// listSources makes go test's cached results depend on the binary's sources. It
// notes the folders that a test lists, but not what a child process reads.
func (a *App) listSources() {
	_, _ = os.Stat(a.Path("go.mod"))
	for _, folder := range []string{"abi", "sdk/go", "plugins", "runtime", "examples"} {
		_ = filepath.WalkDir(a.Path(folder), func(string, fs.DirEntry, error) error { return nil })
	}
}

// Command runs wasmpipe with exactly these arguments, in an empty folder.
func (a *App) Command(t testing.TB, args ...string) Result {
	t.Helper()
	a.warmCache(t, bundle)
	return a.start(t, t.TempDir(), nil, args).Finish("")
}

// bundle stands for the path of the bundle's core module.
const bundle = ""

// warmCache compiles a module once, where parallel tests would each do so. A failure is left for the test to meet.
func (a *App) warmCache(t testing.TB, module string) {
	t.Helper()
	args := []string{"plugin", "list", module}
	if module == bundle {
		args = []string{"check", a.Path("configs/access-log.hcl")}
	}
	once, _ := a.warmed.LoadOrStore(module, new(sync.Once))
	once.(*sync.Once).Do(func() { a.start(t, t.TempDir(), nil, args).Finish("") })
}
