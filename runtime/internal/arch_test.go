package internal

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/wasmpipe/wasmpipe/"

// packageImports returns what each package's own code imports, for any system
// and build tag. Packages of this module go by their folder, and the standard
// library's have the prefix "std/".
func packageImports(t *testing.T) map[string][]string {
	root, imports := os.DirFS("../.."), map[string][]string{}
	visit := func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "testdata" {
			return fs.SkipDir
		}
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if first, _, _ := strings.Cut(imported, "/"); !strings.Contains(first, ".") {
				imported = "std/" + imported
			}
			imports[path.Dir(name)] = append(imports[path.Dir(name)], strings.TrimPrefix(imported, module))
		}
		return nil
	}
	for _, folder := range []string{"abi", "internal", "sdk", "plugins", "runtime", "examples"} {
		if err := fs.WalkDir(root, folder, visit); err != nil {
			t.Fatal(err)
		}
	}
	return imports
}

func within(pkg string, trees ...string) bool {
	return slices.ContainsFunc(trees, func(tree string) bool { return pkg == tree || strings.HasPrefix(pkg, tree+"/") })
}

// reach returns all that pkg imports, directly or through this module's packages.
func reach(imports map[string][]string, pkg string) []string {
	found := []string{pkg}
	for i := 0; i < len(found); i++ {
		for _, imported := range imports[found[i]] {
			if !slices.Contains(found, imported) {
				found = append(found, imported)
			}
		}
	}
	if len(found) == 1 {
		panic("there is no package " + pkg)
	}
	return found
}

// layers lists the packages under runtime/internal from the top down. A package belongs to the
// longest name that it is within, and may import only from its own layer and those below.
var layers = [][]string{
	{"cli"},
	{"observe/api"},
	{"node"},
	{"observe"},
	{"config", "pipeline", "input", "host"},
	{"codec", "kafka", "storage", "plugin", "host/grant"},
	{"pipeline/record", "pipeline/retry"},
	{"event", "text"},
	{"observe/meter", "observe/problem", "security", "limits", "shared", "version"},
}

// peers share a layer and know nothing of each other. node/assemble joins them.
var peers = layers[4]

// layerOf returns the entry of layers that a package belongs to, and that entry's depth.
func layerOf(t *testing.T, pkg string) (name string, depth int) {
	for i, layer := range layers {
		for _, entry := range layer {
			if within(pkg, entry) && len(entry) > len(name) {
				name, depth = entry, i
			}
		}
	}
	if name == "" {
		t.Fatalf("%s is in no layer", pkg)
	}
	return name, depth
}

func TestImportsGoDownTheLayers(t *testing.T) {
	const prefix = "runtime/internal/"
	for path, list := range packageImports(t) {
		pkg, isInternal := strings.CutPrefix(path, prefix)
		if !isInternal {
			continue
		}
		from, fromDepth := layerOf(t, pkg)
		for _, path := range list {
			imported, isInternal := strings.CutPrefix(path, prefix)
			if !isInternal {
				continue
			}
			to, toDepth := layerOf(t, imported)
			if toDepth < fromDepth || from != to && slices.Contains(peers, from) && slices.Contains(peers, to) {
				t.Errorf("%s must not import %s", pkg, imported)
			}
		}
	}
}

func TestTheArchitecturePageListsEveryPackage(t *testing.T) {
	page, err := os.ReadFile("../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	for path := range packageImports(t) {
		pkg, isInternal := strings.CutPrefix(path, "runtime/internal/")
		if isInternal && !strings.Contains(string(page), "`"+pkg+"`") {
			t.Errorf("docs/architecture.md does not list %s", pkg)
		}
	}
}

func TestImportDirections(t *testing.T) {
	const wazero = "github.com/tetratelabs/wazero"
	imports := packageImports(t)
	for pkg, list := range imports {
		for _, imported := range list {
			allowed := true
			switch {
			case within(imported, wazero):
				allowed = within(pkg, "runtime/internal/host", "plugins/bundle/build")
			case within(imported, "github.com/hashicorp/hcl", "github.com/zclconf/go-cty"):
				allowed = pkg == "runtime/internal/config/hcl"
			case imported == "runtime/internal/config/hcl":
				allowed = pkg == "runtime/internal/config"
			case within(pkg, "runtime/internal/config/hcl", "runtime/internal/config/syntax"):
				// A front end only parses. It knows nothing of the checks, or of what they describe.
				allowed = within(imported, "std", "abi", "runtime/internal/config/syntax", "runtime/internal/event")
			case within(pkg, "abi", "internal"):
				allowed = within(imported, "std")
			case within(pkg, "sdk"):
				allowed = within(imported, "std", "abi", "internal", "sdk")
			case imported == "github.com/antchfx/xpath":
				allowed = pkg == "plugins/filter/xml"
			case within(pkg, "plugins/filter", "plugins/output", "plugins/internal", "plugins/bundle/guest"):
				allowed = within(imported, "std", "abi", "sdk", "plugins/filter", "plugins/output", "plugins/internal")
			case within(pkg, "plugins", "examples"):
				allowed = !within(imported, "runtime")
			case within(pkg, "runtime"):
				allowed = imported == "plugins/bundle" || !within(imported, "sdk", "plugins", "examples")
			}
			if !allowed {
				t.Errorf("%s must not import %s", pkg, imported)
			}
		}
	}

	for pkg, banned := range map[string][]string{
		"runtime/internal/pipeline": {wazero, "runtime/internal/host", "github.com/hashicorp/hcl", "github.com/zclconf/go-cty", "runtime/internal/config"},
		// The runtime gets the bundle's bytes, and none of its code.
		"plugins/bundle": {"sdk", "plugins/filter", "plugins/output"},
		// These would slow every start.
		"runtime/cmd/wasmpipe":      {"google.golang.org/grpc", "google.golang.org/protobuf", "go.opentelemetry.io"},
		"plugins/bundle/guest/core": {"std/regexp", "std/encoding/json", "std/net/http", "std/testing"},
	} {
		for _, imported := range reach(imports, pkg) {
			if within(imported, banned...) {
				t.Errorf("%s must not depend on %s", pkg, imported)
			}
		}
	}
}
