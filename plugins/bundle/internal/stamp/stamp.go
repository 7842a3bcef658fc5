// Package stamp records which sources the bundle was built from, and what came of them.
package stamp

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"path"
	"strings"
)

const format = "version 1\nsources %s\nmodule %s\n"

// Stamp is the content of bundle.sum.
type Stamp struct {
	// Sources is the result of HashSources.
	Sources [sha256.Size]byte
	// Module is the SHA-256 of the uncompressed module.
	Module [sha256.Size]byte
}

// String returns the text that Parse reads.
func (s Stamp) String() string {
	return fmt.Sprintf(format, hex.EncodeToString(s.Sources[:]), hex.EncodeToString(s.Module[:]))
}

// Parse reads the text of bundle.sum.
func Parse(text string) (Stamp, error) {
	var sources, module []byte
	if _, err := fmt.Sscanf(text, strings.ReplaceAll(format, "%s", "%x"), &sources, &module); err != nil {
		return Stamp{}, fmt.Errorf("reading bundle.sum: %w", err)
	}
	var s Stamp
	copy(s.Sources[:], sources)
	copy(s.Module[:], module)
	return s, nil
}

// HashSources hashes the names and text of the Go files, tests aside, that the
// bundle is made from. The Go version and line endings make no difference.
func HashSources(repository fs.FS) ([sha256.Size]byte, error) {
	hash := sha256.New()
	add := func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && isForTests(entry.Name()):
			return fs.SkipDir
		case entry.IsDir() || !isSource(entry.Name()):
			return nil
		}
		text, err := fs.ReadFile(repository, name)
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
		fmt.Fprintf(hash, "%s %d\n%s", name, len(text), text)
		return err
	}
	for _, folder := range []string{"abi", "sdk/go", "plugins"} {
		if err := fs.WalkDir(repository, folder, add); err != nil {
			return [sha256.Size]byte{}, fmt.Errorf("hashing the bundle's sources: %w", err)
		}
	}
	return [sha256.Size]byte(hash.Sum(nil)), nil
}

// isForTests knows testdata, and packages that only tests import, which are named like plugintest.
func isForTests(folder string) bool { return folder == "testdata" || strings.HasSuffix(folder, "test") }

// isSource leaves out what the go command does, such as an editor's hidden files.
func isSource(name string) bool {
	return path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go") && name[0] != '.' && name[0] != '_'
}
