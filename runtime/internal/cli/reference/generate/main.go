// Command generate writes the reference pages. Run it from the root of the repository.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/wasmpipe/wasmpipe/runtime/internal/cli/reference"
)

func main() {
	pages, err := reference.Pages(".")
	if err != nil {
		log.Fatal(err)
	}
	err = errors.Join(os.RemoveAll(reference.Folder), os.MkdirAll(reference.Folder, 0o755))
	for name, text := range pages {
		err = errors.Join(err, os.WriteFile(filepath.Join(reference.Folder, name), []byte(text), 0o644))
	}
	if err != nil {
		log.Fatal(err)
	}
}
