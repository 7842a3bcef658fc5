package bundle

import (
	"bytes"
	"crypto/sha256"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/wasmpipe/wasmpipe/plugins/bundle/internal/stamp"
)

func TestBundleIsFresh(t *testing.T) {
	recorded, err := stamp.Parse(sum)
	if err != nil {
		t.Fatal(err)
	}
	sources, err := stamp.HashSources(os.DirFS("../.."))
	if err != nil {
		t.Fatal(err)
	}
	if sources != recorded.Sources {
		t.Fatal("the bundle is older than its sources: run `go run ./plugins/bundle/build`")
	}
}

func TestOnlyTheGuestsSourcesMakeTheBundleStale(t *testing.T) {
	repository := fstest.MapFS{"abi/a.go": {}, "sdk/go/a.go": {}, "plugins/filter/a/a.go": {}}
	for name, counts := range map[string]bool{
		"plugins/filter/a/b.go":            true,
		"plugins/filter/a/a_test.go":       false,
		"plugins/filter/a/testdata/a.go":   false,
		"plugins/internal/filtertest/a.go": false,
		"sdk/go/plugintest/a.go":           false,
	} {
		before, _ := stamp.HashSources(repository)
		repository[name] = new(fstest.MapFile)
		after, err := stamp.HashSources(repository)
		if err != nil || (after != before) != counts {
			t.Errorf("%s: changed the hash: %v, error: %v", name, after != before, err)
		}
	}
}

func TestLoad(t *testing.T) {
	module, err := Load()
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.HasPrefix(module, []byte("\x00asm")) || sha256.Sum256(module) != Digest() {
		t.Error("Load does not return the module that Digest names")
	}
	if !bytes.Contains(module, []byte("\x04name")) {
		t.Error("the module has no name section, which stack traces need")
	}
}

func TestGuestStaysLight(t *testing.T) {
	list := exec.Command("go", "list", "-deps", "./guest")
	list.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	out, err := list.Output()
	linked := strings.Fields(string(out))
	if err != nil || !slices.Contains(linked, "github.com/wasmpipe/wasmpipe/sdk/go") {
		t.Fatalf("go list: %v\n%s", err, out)
	}
	for _, heavy := range []string{"regexp", "encoding/json", "net/http", "fmt"} {
		if slices.Contains(linked, heavy) {
			t.Errorf("the guest links %s, which slows every start", heavy)
		}
	}
}
