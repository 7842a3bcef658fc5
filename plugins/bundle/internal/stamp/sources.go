package stamp

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Guests is the folder of the Go modules' main packages.
const Guests = "plugins/bundle/guest"

// sourcesFormat has go list print a line for each file of this repository that a build reads, and for each dependency's version.
const sourcesFormat = `{{with .Module}}{{if .Main}}{{range $.GoFiles}}{{$.ImportPath}}/{{.}}
{{end}}{{range $.EmbedFiles}}{{$.ImportPath}}/{{.}}
{{end}}{{else}}{{.Path}}@{{.Version}}
{{end}}{{end}}`

// GuestCommand returns a go command that works on WASM guests, in the root of the repository.
func GuestCommand(root string, args ...string) *exec.Cmd {
	command := exec.Command("go", args...)
	command.Dir = root
	command.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	command.Stderr = os.Stderr
	return command
}

// HashSources hashes the names and text of the files that a module is made from. The compiler's version and line
// endings make no difference. A module without a folder in Guests is written in C, in plugins/NAME.
func HashSources(root, module string) ([sha256.Size]byte, error) {
	names, err := sourcesOf(root, module)
	hash := sha256.New()
	for _, name := range names {
		var text []byte
		if !strings.Contains(name, "@") && err == nil {
			text, err = os.ReadFile(filepath.Join(root, name))
		}
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
		fmt.Fprintf(hash, "%s %d\n%s", name, len(text), text)
	}
	if err != nil {
		return [sha256.Size]byte{}, fmt.Errorf("hashing the sources of the module %s: %w", module, err)
	}
	return [sha256.Size]byte(hash.Sum(nil)), nil
}

func sourcesOf(root, module string) (names []string, err error) {
	if _, err := os.Stat(filepath.Join(root, Guests, module)); err == nil {
		list, err := GuestCommand(root, "list", "-deps", "-f", sourcesFormat, "./"+Guests+"/"+module).Output()
		return strings.Fields(strings.ReplaceAll(string(list), "github.com/wasmpipe/wasmpipe/", "")), err
	}
	err = fs.WalkDir(os.DirFS(root), "plugins/"+module, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "testdata":
			return fs.SkipDir
		case !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && !strings.HasSuffix(name, ".md") && !strings.HasSuffix(name, ".go"):
			names = append(names, name)
		}
		return nil
	})
	return append(names, "sdk/c/wasmpipe.h"), err
}
