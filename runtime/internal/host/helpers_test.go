package host

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/event"
	w "github.com/wasmpipe/wasmpipe/runtime/internal/host/wasmtest"
	"github.com/wasmpipe/wasmpipe/runtime/internal/plugin"
)

const scriptedManifest = `{"abi":1,"plugins":[{"name":"scripted","kind":"filter","options":[
{"name":"path","type":"string","grant":"file_read"},{"name":"url","type":"string","grant":"http"},
{"name":"token","type":"secret"},{"name":"note","type":"string"}]}]}`

// script builds a stateful filter from the instructions of its exports.
type script struct {
	*w.Module
	answerImport, callImport, writeImport uint32
	used                                  int32
}

func newScript() *script {
	s := &script{Module: w.New()}
	s.answerImport = s.Import("wasmpipe", "answer", w.Sig(2, 0))
	s.callImport = s.Import("wasmpipe", "call", w.Sig(4, 1))
	s.writeImport = s.Import("wasi_snapshot_preview1", "fd_write", w.Sig(4, 1))
	return s
}

// text pushes the place and size of some bytes.
func (s *script) text(data string) w.Code {
	at := s.used
	s.Data(at, []byte(data))
	s.used += int32(len(data))
	return w.I32Const(at) + w.I32Const(int32(len(data)))
}

// call asks for a service with strings, numbers and empty values of some kind, and ignores the result.
func (s *script) call(service string, request ...any) w.Code {
	var b abi.Buffer
	for _, value := range request {
		switch value := value.(type) {
		case string:
			b.String(value)
		case int64:
			b.Int(value)
		case abi.Kind:
			b.Value(abi.Value{Kind: value})
		}
	}
	return s.text(service) + s.text(string(b)) + w.Call(s.callImport) + w.Drop
}

// save writes the module to a new file.
func (s *script) save(t *testing.T, configure, process w.Code) string {
	s.ExportFunc(abi.ExportManifest, w.Sig(0, 0), s.text(scriptedManifest), w.Call(s.answerImport))
	s.ExportFunc(abi.ExportConfigure, w.Sig(1, 1), configure, w.I32Const(0))
	s.ExportFunc(abi.ExportProcess, w.Sig(3, 0), process)
	path := filepath.Join(t.TempDir(), "scripted.wasm")
	writeFile(t, path, string(s.Bytes()))
	return path
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func newTestHost(t *testing.T) *Host {
	h := New(Settings{Log: zerolog.Nop(), Stdout: io.Discard, Now: time.Now})
	t.Cleanup(func() { h.Close() })
	return h
}

func parsed(text string) event.Value {
	v, _ := event.NewArena().ParseJSON(text)
	return v
}

// specOf loads a module, and describes its plugin with options that are given as JSON.
func specOf(t *testing.T, h *Host, path, dir, options string) Spec {
	t.Helper()
	module, err := h.Load(path, "")
	if err != nil {
		t.Fatal(err)
	}
	return Spec{
		Module: module, Schema: &module.Manifest.Plugins[0], Options: parsed(options), Dir: dir,
		IsWritten: func(option string) bool { return parsed(options).Get(option).Exists() }, Memory: 16 << 20, Timeout: time.Minute, Log: zerolog.Nop(),
	}
}

func configured(t *testing.T, g *Group, spec Spec) *Plugin {
	t.Helper()
	p, err := g.Configure(spec)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func instanceOf(t *testing.T, p *Plugin, worker int) plugin.Instance {
	t.Helper()
	i, err := p.NewInstance(worker)
	if err != nil {
		t.Fatal(err)
	}
	return i
}

// process gives an instance an empty batch.
func process(i plugin.Instance) (*plugin.Call, error) {
	c := &plugin.Call{Arena: event.NewArena()}
	c.Begin(plugin.Process, nil, plugin.Matched)
	return c, i.Call(context.Background(), c)
}
