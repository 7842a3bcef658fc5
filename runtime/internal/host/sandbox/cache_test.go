package sandbox

import (
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	w "github.com/wasmpipe/wasmpipe/runtime/internal/host/wasmtest"
)

// useCache runs a module through a new engine, and says whether its source was loaded.
func useCache(t *testing.T, dir string) (loaded bool) {
	t.Helper()
	m := w.New()
	m.ExportFunc("run", w.Sig(0, 1), w.I32Const(42))
	src := source(m.Bytes())
	src.Load = func() ([]byte, error) { loaded = true; return m.Bytes(), nil }
	e := NewEngine(dir, zerolog.Nop())
	defer e.Close()
	module, err := e.Compile(src)
	if err != nil {
		t.Error(err)
	} else if got := instantiate(t, module, Limits{}).mustCall(t, "run"); got != 42 {
		t.Errorf("got %d", got)
	}
	return loaded
}

func glob(dir, pattern string) []string {
	paths, _ := filepath.Glob(filepath.Join(dir, "modules", pattern))
	return paths
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestDamagedCacheEntryIsReplaced(t *testing.T) {
	dir := t.TempDir()
	if !useCache(t, dir) || useCache(t, dir) {
		t.Fatal("want a miss, then a hit")
	}
	for _, pattern := range []string{moduleFile, checksumFile, "wazero-*/*"} {
		for name, damage := range map[string]func(path string, content []byte) error{
			"removed":   func(path string, _ []byte) error { return os.Remove(path) },
			"truncated": func(path string, b []byte) error { return os.WriteFile(path, b[:len(b)/2], 0o600) },
			"changed":   func(path string, b []byte) error { b[24]++; return os.WriteFile(path, b, 0o600) },
		} {
			path := glob(dir, "*/"+pattern)[0]
			content, err := os.ReadFile(path)
			must(t, err)
			must(t, damage(path, content))
			if !useCache(t, dir) || useCache(t, dir) {
				t.Errorf("%s %s: want a miss, then a hit", pattern, name)
			}
		}
	}
}

func TestNativeCodeForAnotherCPUIsReplaced(t *testing.T) {
	dir := t.TempDir()
	useCache(t, dir)
	entry, native := glob(dir, "*")[0], glob(dir, "*/wazero-*/*")[0]
	must(t, os.Rename(native, native+"-other")) // the CPU's features are part of the name
	sum, err := checksum(entry)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(entry, checksumFile), sum, 0o600))
	if !useCache(t, dir) || useCache(t, dir) {
		t.Error("want a miss, then a hit")
	}
}

func TestUnwritableCache(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file") // even root can make no folder in it
	must(t, os.WriteFile(file, nil, 0o600))
	useCache(t, file)

	dir := t.TempDir()
	useCache(t, dir)
	for _, folder := range append(glob(dir, "*"), filepath.Join(dir, "modules")) {
		must(t, os.Chmod(folder, 0o500))
		t.Cleanup(func() { _ = os.Chmod(folder, 0o700) })
	}
	if useCache(t, dir) {
		t.Error("a read-only cache was not used")
	}
}

func TestEnginesShareACache(t *testing.T) {
	dir := t.TempDir()
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() { useCache(t, dir) })
	}
	wg.Wait()
	if useCache(t, dir) || len(glob(dir, "*")) != 1 {
		t.Errorf("want a hit in one entry, have %q", glob(dir, "*"))
	}
}

func TestCacheIsPruned(t *testing.T) {
	plant := func(dir, name string, age time.Duration) {
		path := filepath.Join(dir, "modules", name)
		must(t, os.MkdirAll(path, 0o700))
		must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
	}
	dir := t.TempDir()
	plant(dir, entryPrefix+"gone", 2*maxEntryAge)
	plant(dir, draftPrefix+"gone", 2*maxDraftAge)
	plant(dir, entryPrefix+"kept", maxEntryAge/2)
	plant(dir, draftPrefix+"kept", 0)
	plant(dir, "foreign-kept", 2*maxEntryAge)
	useCache(t, dir)
	if len(glob(dir, "*gone")) != 0 || len(glob(dir, "*kept")) != 3 {
		t.Errorf("left %q", glob(dir, "*"))
	}

	dir = t.TempDir()
	for i := range 2 * maxEntries {
		plant(dir, entryPrefix+strconv.Itoa(i), time.Duration(i)*time.Hour)
	}
	useCache(t, dir)
	if n := len(glob(dir, "*")); n != maxEntries || len(glob(dir, entryPrefix+"0")) != 1 {
		t.Errorf("left %d entries", n)
	}
}

func TestACachedModuleHasItsCodeAndData(t *testing.T) {
	m := w.New()
	m.Data(1000, []byte{42})
	crash := m.Func(w.Func{Name: "crash", Body: w.Unreachable})
	m.ExportFunc("fail", w.Sig(0, 0), w.Call(crash))
	m.ExportFunc("take", w.Sig(0, 1), w.I32Const(1000), w.I32Load8U(0), w.I32Const(1000), w.I32Const(0), w.I32Store8(0))
	dir := t.TempDir()
	for start := range 3 {
		e := NewEngine(dir, zerolog.Nop())
		module, err := e.Compile(source(m.Bytes()))
		if err != nil {
			t.Fatal(err)
		}
		for range 3 {
			g := instantiate(t, module, Limits{})
			if first, second := g.mustCall(t, "take"), g.mustCall(t, "take"); first != 42 || second != 0 {
				t.Errorf("start %d read %d and then %d", start, first, second)
			}
			if stack := g.mustFail(t, Trap, "fail").Stack; !strings.Contains(stack, "crash") {
				t.Errorf("start %d has the stack %q", start, stack)
			}
		}
		if isMapped := module.unmap != nil; runtime.GOOS == "linux" && isMapped != (start > 0) {
			t.Errorf("start %d: mapped is %t", start, isMapped)
		}
		e.Close()
	}
}
