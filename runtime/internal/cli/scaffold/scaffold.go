// Package scaffold makes the folder of a new plugin.
package scaffold

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"

	"github.com/wasmpipe/wasmpipe"
	"github.com/wasmpipe/wasmpipe/abi"
)

//go:embed templates
var templates embed.FS

// Languages are the ones that have an SDK.
var Languages = []string{"go", "rust", "c", "assemblyscript"}

// sdkFolder is where a plugin's folder has its copy of the SDK.
const sdkFolder = "wasmpipe"

var namePattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,63}$`)

// Plugin is what to make.
type Plugin struct {
	Name, Language string
	Kind           abi.PluginKind
}

// Create makes the plugin in dir, which may exist if it is empty.
func (p Plugin) Create(dir string) error {
	if !namePattern.MatchString(p.Name) {
		return fmt.Errorf("the name %q must be up to 64 ASCII letters, digits, _ and -, starting with a letter", p.Name)
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s already exists, and is not empty", dir)
	}
	files := texts{}
	if err := errors.Join(p.addStarter(files), p.addSDK(files), p.addTemplates(files)); err != nil {
		return err
	}
	for name, text := range files {
		target := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(target, []byte(text), 0o666); err != nil {
			return err
		}
	}
	return nil
}

// texts are files by their slash-separated names.
type texts map[string]string

// addStarter points the example of the plugin's kind at the copy of the SDK.
func (p Plugin) addStarter(files texts) error {
	return copyTree(files, "examples/"+string(p.Kind)+"s/starter/"+p.Language, ".", strings.NewReplacer(
		"../../../../sdk/"+p.Language, "./"+sdkFolder,
		// Not every plugin's name is a valid crate's.
		"\nname = \"starter\"", "\nname = \"plugin\"",
		"starter", p.Name,
	))
}

func (p Plugin) addSDK(files texts) error {
	same := strings.NewReplacer()
	if p.Language != "go" {
		return errors.Join(copyTree(files, "sdk/"+p.Language, sdkFolder, same), copyTree(files, "abi/SPEC.md", sdkFolder+"/SPEC.md", same))
	}
	return errors.Join(copyTree(files, "sdk/go", sdkFolder+"/sdk/go", same), copyTree(files, "abi", sdkFolder+"/abi", same),
		copyTree(files, "internal", sdkFolder+"/internal", same))
}

func copyTree(files texts, from, to string, edits *strings.Replacer) error {
	return fs.WalkDir(wasmpipe.Sources, from, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, "_test.go") {
			return err
		}
		text, err := wasmpipe.Sources.ReadFile(name)
		files[path.Join(to, strings.TrimPrefix(name, from))] = edits.Replace(string(text))
		return err
	})
}

func (p Plugin) addTemplates(files texts) error {
	sources := map[string]string{"README.md": "readme", "pipeline.hcl": string(p.Kind), ".gitignore": "gitignore"}
	switch p.Language {
	case "go":
		sources["go.mod"] = "gomod"
		sources[sdkFolder+"/go.mod"] = "sdkmod"
		sources["main_test.go"] = string(p.Kind) + "_gotest"
	case "assemblyscript":
		sources["package.json"] = "package"
	}
	all := template.Must(template.ParseFS(templates, "templates/*"))
	for name, source := range sources {
		var text strings.Builder
		if err := all.ExecuteTemplate(&text, source+".tmpl", p); err != nil {
			return err
		}
		files[name] = text.String()
	}
	return nil
}

// Source returns the name of the file to edit.
func (p Plugin) Source() string {
	return map[string]string{"go": "main.go", "rust": "src/lib.rs", "c": "plugin.c", "assemblyscript": "plugin.ts"}[p.Language]
}
