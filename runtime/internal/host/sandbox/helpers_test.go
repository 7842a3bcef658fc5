package sandbox

import (
	"crypto/sha256"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/rs/zerolog"
)

// guest is an instance along with the host that serves it.
type guest struct {
	*Instance
	lines   []string
	answer  string
	service func() int32
}

func (g *guest) Receive(ptr uint32) {
	view, _ := g.Bytes(ptr, 5)
	copy(view, "hello")
}

func (g *guest) Answer(ptr, n uint32) {
	view, _ := g.Bytes(ptr, n)
	g.answer = string(view)
}

func (g *guest) Call(_, _, _, _ uint32) int32 { return g.service() }
func (g *guest) Print(line []byte)            { g.lines = append(g.lines[:min(len(g.lines), 1000)], string(line)) }
func (g *guest) Now() time.Time               { return time.Date(2031, 5, 6, 7, 8, 9, 0, time.UTC) }

func (g *guest) mustCall(t testing.TB, name string, args ...uint32) uint32 {
	t.Helper()
	result, err := g.Func(name).Call(args...)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return result
}

func (g *guest) mustFail(t testing.TB, want Cause, name string, args ...uint32) Fault {
	t.Helper()
	_, err := g.Func(name).Call(args...)
	return wantFault(t, err, want)
}

func wantFault(t testing.TB, err error, want Cause) Fault {
	t.Helper()
	var fault *Fault
	if !errors.As(err, &fault) || fault.Cause != want {
		t.Fatalf("got %#v, want a fault with cause %s", err, want)
	}
	return *fault
}

func source(wasm []byte) Source {
	return Source{Name: "test.wasm", Digest: sha256.Sum256(wasm), Load: func() ([]byte, error) { return wasm, nil }}
}

func compile(t testing.TB, wasm []byte) *Module {
	t.Helper()
	e := NewEngine("", zerolog.Nop())
	t.Cleanup(e.Close)
	m, err := e.Compile(source(wasm))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// unbounded compiles a module without rewriting it.
func unbounded(t testing.TB, wasm []byte) *Module {
	t.Helper()
	m, err := compileNative(wasm, "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Close)
	if err := m.link(); err != nil {
		t.Fatal(err)
	}
	return m
}

func instantiate(t testing.TB, m *Module, l Limits) *guest {
	t.Helper()
	g := &guest{}
	var err error
	if g.Instance, err = m.Instantiate(l, g); err != nil {
		t.Fatal(err)
	}
	return g
}

func start(t testing.TB, wasm []byte, l Limits) *guest {
	t.Helper()
	return instantiate(t, compile(t, wasm), l)
}

func goGuest(t testing.TB) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "guest.wasm")
	cmd := exec.Command("go", "build", "-buildvcs=false", "-buildmode=c-shared", "-o", path, "./testdata/guest")
	cmd.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("building the guest: %v\n%s", err, out)
	}
	wasm, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return wasm
}
