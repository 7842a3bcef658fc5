package sandbox

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/host/rewrite"
)

// An entry of the cache is a folder with the rewritten module, wazero's native
// code for it, and a checksum of both, since wazero checks only a part of its
// file. It is built under another name and renamed, so processes need no lock.
const (
	cacheFormat  = 1
	entryPrefix  = "module-"
	draftPrefix  = "draft-"
	moduleFile   = "module.wasm"
	checksumFile = "checksum"

	maxEntries  = 64
	maxEntryAge = 30 * 24 * time.Hour // since its last use
	maxDraftAge = time.Hour
)

type cache struct {
	dir   string
	build string // all that an entry depends on besides its source
}

func newCache(dir string) *cache {
	build := fmt.Sprintln(cacheFormat, rewrite.Version, runtime.GOOS, runtime.GOARCH)
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range info.Deps {
			if dep.Path == "github.com/tetratelabs/wazero" {
				build += dep.Version
			}
		}
	}
	return &cache{dir: filepath.Join(dir, "modules"), build: build}
}

func (c *cache) entry(digest [32]byte) string {
	return filepath.Join(c.dir, fmt.Sprintf("%s%x", entryPrefix, sha256.Sum256(append(digest[:], c.build...))))
}

// load returns a cached module, or nil. With an error, it has discarded the entry.
func (c *cache) load(digest [32]byte) (*Module, error) {
	entry := c.entry(digest)
	if _, err := os.Stat(entry); err != nil {
		return nil, nil
	}
	m, err := loadEntry(entry)
	if err != nil {
		_ = os.RemoveAll(entry)
		return nil, fmt.Errorf("reading %s: %w", entry, err)
	}
	_ = os.Chtimes(entry, time.Time{}, time.Now()) // marks its use, where the folder is writable
	return m, nil
}

func loadEntry(entry string) (*Module, error) {
	want, err := os.ReadFile(filepath.Join(entry, checksumFile))
	if err != nil {
		return nil, err
	}
	got, err := checksum(entry)
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(got, want) {
		return nil, errors.New("the checksum does not match")
	}
	wasm, err := os.ReadFile(filepath.Join(entry, moduleFile))
	if err != nil {
		return nil, err
	}
	return compileNative(wasm, entry)
}

// store compiles a rewritten module into the cache. It returns the module
// along with the error if only the caching failed.
func (c *cache) store(digest [32]byte, wasm []byte) (*Module, error) {
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return nil, err
	}
	c.prune()
	draft, err := os.MkdirTemp(c.dir, draftPrefix)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(draft)
	m, err := compileNative(wasm, draft)
	if err != nil {
		return nil, err
	}
	return m, publish(draft, c.entry(digest), wasm)
}

func publish(draft, entry string, wasm []byte) error {
	if err := os.WriteFile(filepath.Join(draft, moduleFile), wasm, 0o600); err != nil {
		return err
	}
	sum, err := checksum(draft)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(draft, checksumFile), sum, 0o600); err != nil {
		return err
	}
	if err := os.Rename(draft, entry); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil // another process was first
}

// checksum lists the files of an entry with their sizes and CRCs.
func checksum(entry string) ([]byte, error) {
	sum := fmt.Appendf(nil, "wasmpipe module cache %d\n", cacheFormat)
	files := os.DirFS(entry)
	err := fs.WalkDir(files, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || name == checksumFile {
			return err
		}
		f, err := files.Open(name)
		if err != nil {
			return err
		}
		defer f.Close()
		crc := crc32.NewIEEE()
		size, err := io.Copy(crc, f)
		sum = fmt.Appendf(sum, "%08x %d %s\n", crc.Sum32(), size, name)
		return err
	})
	return sum, err
}

// prune makes room for one entry, and removes what is long unused or abandoned.
func (c *cache) prune() {
	list, _ := os.ReadDir(c.dir)
	var found []fs.FileInfo
	for _, d := range list {
		if info, err := d.Info(); err == nil {
			found = append(found, info)
		}
	}
	slices.SortFunc(found, func(a, b fs.FileInfo) int { return cmp.Compare(b.ModTime().UnixNano(), a.ModTime().UnixNano()) })
	entries := 0
	for _, info := range found {
		age, stale := time.Since(info.ModTime()), false
		switch {
		case strings.HasPrefix(info.Name(), entryPrefix):
			entries++
			stale = entries >= maxEntries || age > maxEntryAge
		case strings.HasPrefix(info.Name(), draftPrefix):
			stale = age > maxDraftAge
		}
		if stale {
			_ = os.RemoveAll(filepath.Join(c.dir, info.Name()))
		}
	}
}
