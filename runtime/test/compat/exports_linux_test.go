package compat

import (
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const module = "github.com/wasmpipe/wasmpipe/"

func TestGoExportsRemain(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		standard := importer.ForCompiler(token.NewFileSet(), "gc", openExportData)
		sdk := &sdkImporter{filepath.Join(scaffold(t, "go"), "wasmpipe"), standard, map[string]*types.Package{}}
		var names []string
		for _, path := range []string{"abi", "sdk/go"} {
			pkg, err := sdk.Import(module + path)
			must(t, err)
			for _, name := range pkg.Scope().Names() {
				if token.IsExported(name) {
					names = append(names, exportNames(pkg.Scope().Lookup(name))...)
				}
			}
		}
		r.wantAll(t, "exports", names)
	})
}

// openExportData asks the go command, since a test built with -trimpath does not know GOROOT.
func openExportData(path string) (io.ReadCloser, error) {
	list := exec.Command("go", "list", "-export", "-f", "{{.Export}}", path)
	list.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	file, err := list.Output()
	if err != nil {
		return nil, err
	}
	return os.Open(strings.TrimSpace(string(file)))
}

// sdkImporter reads the declarations of this module's packages from a folder, as a plugin's build sees them.
type sdkImporter struct {
	dir      string
	standard types.Importer
	loaded   map[string]*types.Package
}

func (s *sdkImporter) Import(path string) (*types.Package, error) {
	folder, isOurs := strings.CutPrefix(path, module)
	if !isOurs {
		return s.standard.Import(path)
	}
	if pkg := s.loaded[path]; pkg != nil {
		return pkg, nil
	}
	guest := build.Default
	guest.GOOS, guest.GOARCH = "wasip1", "wasm"
	listed, err := guest.ImportDir(filepath.Join(s.dir, folder), 0)
	if err != nil {
		return nil, err
	}
	positions := token.NewFileSet()
	var files []*ast.File
	for _, name := range listed.GoFiles {
		file, err := parser.ParseFile(positions, filepath.Join(listed.Dir, name), nil, 0)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	config := types.Config{Importer: s, IgnoreFuncBodies: true}
	s.loaded[path], err = config.Check(path, positions, files, nil)
	return s.loaded[path], err
}

// exportNames describes a declaration, with its exported fields and methods.
func exportNames(object types.Object) []string {
	name := object.Pkg().Name() + "." + object.Name()
	if constant, ok := object.(*types.Const); ok {
		// The value of an enumeration is part of the ABI. A plain number is a limit, which may be raised.
		if _, isPlain := constant.Type().(*types.Basic); !isPlain {
			return []string{name + " " + describe(object.Type()) + " = " + constant.Val().ExactString()}
		}
	}
	if _, isType := object.(*types.TypeName); !isType {
		return []string{name + " " + describe(object.Type())}
	}
	var names []string
	if fields, ok := object.Type().Underlying().(*types.Struct); ok {
		names = append(names, name+" struct")
		for field := range fields.Fields() {
			if field.Exported() {
				names = append(names, name+"."+field.Name()+" "+describe(field.Type()))
			}
		}
	} else {
		names = append(names, name+" "+describe(object.Type().Underlying()))
	}
	for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
		if method.Obj().Exported() {
			names = append(names, name+"."+method.Obj().Name()+" "+describe(method.Type()))
		}
	}
	return names
}

// describe spells a type without the names of its parameters, which no caller depends on.
func describe(typ types.Type) string {
	signature, ok := typ.(*types.Signature)
	if !ok {
		return types.TypeString(typ, (*types.Package).Name)
	}
	list := func(tuple *types.Tuple) string {
		var each []string
		for variable := range tuple.Variables() {
			each = append(each, describe(variable.Type()))
		}
		return strings.Join(each, ", ")
	}
	parameters := list(signature.Params())
	if signature.Variadic() {
		parameters += "..."
	}
	return "func(" + parameters + ") (" + list(signature.Results()) + ")"
}
