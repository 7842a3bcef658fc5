package bundle

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/wasmpipe/wasmpipe/plugins/bundle/internal/stamp"
)

const root = "../.."

func TestModulesAreFresh(t *testing.T) {
	guests, err := os.ReadDir("guest")
	if err != nil {
		t.Fatal(err)
	}
	for _, guest := range guests {
		if !slices.Contains(Modules(), Module(guest.Name())) {
			t.Errorf("%s has not been built: run `make bundle`", guest.Name())
		}
	}
	for _, m := range Modules() {
		recorded, err := stamp.Parse(string(m.read(".sum")))
		if err != nil {
			t.Fatal(err)
		}
		if sources, err := stamp.HashSources(root, string(m)); err != nil || sources != recorded.Sources {
			t.Errorf("%s is older than its sources: run `make bundle`, or `make %[1]s` for one in C (%v)", m, err)
		}
	}
}

func TestModulesLoad(t *testing.T) {
	for _, m := range Modules() {
		module, err := m.Load()
		if err != nil || !bytes.HasPrefix(module, []byte("\x00asm")) {
			t.Fatal(m, err)
		}
		if !bytes.Contains(module, []byte("\x04name")) {
			t.Errorf("%s has no name section, which stack traces need", m)
		}
	}
}

func TestTheCoreStaysLight(t *testing.T) {
	out, err := stamp.GuestCommand(root, "list", "-deps", "./"+stamp.Guests+"/core").Output()
	linked := strings.Fields(string(out))
	if err != nil || !slices.Contains(linked, "github.com/wasmpipe/wasmpipe/sdk/go") {
		t.Fatalf("go list: %v\n%s", err, out)
	}
	for _, heavy := range []string{"regexp", "encoding/json", "net/http", "fmt"} {
		if slices.Contains(linked, heavy) {
			t.Errorf("the core links %s, which slows every start", heavy)
		}
	}
}
