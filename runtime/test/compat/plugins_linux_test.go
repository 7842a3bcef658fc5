package compat

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// scaffold returns a new plugin's folder, which holds the binary's own SDK.
func scaffold(t *testing.T, language string) string {
	p := app.Pipeline(t, "")
	p.Command("plugin", "new", "plugin", "--lang", language).Want(0)
	return filepath.Join(p.Dir, "plugin")
}

// build compiles a folder of source/ against the binary's SDK, with env added to the environment, and returns the module's path.
func (r release) build(t *testing.T, name, language string, env ...string) string {
	dir := scaffold(t, language)
	must(t, fs.WalkDir(os.DirFS(r.path("source", name)), ".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			writeFile(t, filepath.Join(dir, file), readFile(t, r.path("source", name, file)))
		}
		return err
	}))
	module := filepath.Join(dir, "built.wasm")
	p := app.Pipeline(t, "")
	p.Env = env
	p.Command("plugin", "build", dir, "-o", module).Want(0)
	return module
}

// tryPlugins runs the tests of the tour filter, and delivers events through the webhook output.
func (r release) tryPlugins(t *testing.T, filter, output string) {
	p := r.pipeline(t, "tour")
	if result := p.Command("test", p.File, "--var=module="+filter); result.Status != 0 {
		t.Errorf("the filter's tests fail:\n%s%s", result.Stdout, result.Stderr)
	}
	const event = `{"@timestamp":"2025-03-04T09:10:11.000Z","message":"é"}`
	s := newServer(t, nil)
	r.pipeline(t, "output").Run(event+"\n", s.variable, "--var=module="+output).Want(0)
	if got := s.received(); len(got) != 1 || got[0] != "/hook "+event {
		t.Errorf("the output sent %q", got)
	}
}

func TestCompiledCPluginsRun(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		r.tryPlugins(t, "../modules/tour.wasm", "../modules/webhook.wasm")
	})
}

func TestCompiledGoPluginsRun(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		decoder, err := zstd.NewReader(nil)
		must(t, err)
		defer decoder.Close()
		code, err := decoder.DecodeAll([]byte(readFile(t, r.path("modules", "go.wasm.zst"))), nil)
		must(t, err)
		module := filepath.Join(t.TempDir(), "go.wasm")
		writeFile(t, module, string(code))
		r.tryPlugins(t, module, module)
	})
}
