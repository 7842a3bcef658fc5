package plugintest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// packageDir is the folder of the package under test, wherever a test may move afterwards.
var packageDir, _ = os.Getwd()

// findWasmpipe returns the path of the host.
var findWasmpipe = sync.OnceValues(func() (string, error) {
	noteForTestCache(filepath.Join(packageDir, "testdata"))
	return findWasmpipeFrom(packageDir)
})

func findWasmpipeFrom(dir string) (string, error) {
	if name := os.Getenv("WASMPIPE"); name != "" {
		path, err := exec.LookPath(name)
		if err != nil {
			return "", fmt.Errorf("$WASMPIPE must be the full path of the wasmpipe program: %w", err)
		}
		return path, nil
	}
	if root, ok := findSources(dir); ok {
		return build(root)
	}
	path, err := exec.LookPath("wasmpipe")
	if err != nil {
		return "", errors.New("a plugin's tests need the wasmpipe program: put it on the PATH, or set $WASMPIPE to its full path")
	}
	return path, nil
}

// findSources returns the root of the module that holds dir, and whether that is wasmpipe's own.
func findSources(dir string) (root string, ok bool) {
	for !exists(filepath.Join(dir, "go.mod")) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	return dir, exists(filepath.Join(dir, "runtime", "cmd", "wasmpipe"))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// build returns the program that go run keeps in the build cache, so that it is linked once for all
// packages and runs. With -trimpath, which go tool cannot be given, it shares what the other tests compile.
func build(root string) (string, error) {
	noteForTestCache(filepath.Join(root, "runtime", "internal"))
	noteForTestCache(filepath.Join(root, "runtime", "cmd"))
	// The run that links the program uses a temporary copy of it.
	for range 2 {
		var complaints strings.Builder
		run := exec.Command("go", "run", "-trimpath", "./runtime/cmd/wasmpipe", "plugin", "host", "--print-path")
		run.Dir = root
		run.Stderr = &complaints
		path, err := run.Output()
		if err != nil {
			return "", fmt.Errorf("building wasmpipe: %w\n%s", err, complaints.String())
		}
		if exists(string(path)) {
			return string(path), nil
		}
	}
	return "", errors.New("go run did not keep wasmpipe in the build cache: build it, and set $WASMPIPE to its full path")
}

// noteForTestCache makes go test's cached result depend on the files in a folder, which need not
// exist. The cache notes the folders that a test lists, but not what a child process reads.
func noteForTestCache(dir string) {
	_ = filepath.WalkDir(dir, func(string, fs.DirEntry, error) error { return nil })
}
