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

// An entry of the cache is a folder with wazero's native code for the rewritten
// module, that module's skeleton, and a checksum of both, since wazero checks
// only a part of its file. It is built under another name and renamed, so
// processes need no lock. See also mapped_linux.go.
const (
	cacheFormat  = 3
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
	if err := verify(entry); err != nil {
		return nil, err
	}
	wasm, err := os.ReadFile(filepath.Join(entry, moduleFile))
	if err != nil {
		return nil, err
	}
	before := nativeFiles(entry)
	m, err := compileNative(wasm, entry)
	if err != nil {
		return nil, err
	}
	// If wazero passed over the native code, as on another kind of CPU, it has
	// compiled the useless skeleton instead, and added that to the entry.
	if !slices.Equal(nativeFiles(entry), before) {
		m.Close()
		return nil, errors.New("it was compiled for another kind of CPU")
	}
	if err := m.useMapped(entry); err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

func verify(entry string) error {
	want, err := os.ReadFile(filepath.Join(entry, checksumFile))
	if err != nil {
		return err
	}
	got, err := checksum(entry)
	if err == nil && !bytes.Equal(got, want) {
		return errors.New("the checksum does not match")
	}
	return err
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
	return m, publish(draft, c.entry(digest), m, wasm)
}

// slim files the native code in draft under the module's skeleton, which it
// returns. wazero decodes, validates and keeps every function body even when
// it has their native code, which would take half the time of a warm start.
func slim(draft string, wasm []byte) ([]byte, error) {
	full := nativeFiles(draft)
	if len(full) != 1 { // wazero has only its interpreter here, which needs the bodies
		return wasm, nil
	}
	skeleton := rewrite.Skeleton(wasm)
	m, err := compileNative(skeleton, draft) // to learn the name that wazero gives its file
	if err != nil {
		return nil, err
	}
	m.Close()
	added := slices.DeleteFunc(nativeFiles(draft), func(name string) bool { return name == full[0] })
	if len(added) != 1 {
		return wasm, nil
	}
	return skeleton, os.Rename(filepath.Join(draft, full[0]), filepath.Join(draft, added[0]))
}

// nativeFiles lists what wazero has put in an entry.
func nativeFiles(entry string) []string {
	names, _ := fs.Glob(os.DirFS(entry), "*/*")
	return names
}

func publish(draft, entry string, m *Module, wasm []byte) error {
	skeleton, err := storeMapped(draft, m, wasm)
	if err == nil && skeleton == nil {
		skeleton, err = slim(draft, wasm)
	}
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(draft, moduleFile), skeleton, 0o600); err != nil {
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
	err := fs.WalkDir(os.DirFS(entry), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || name == checksumFile {
			return err
		}
		f, err := os.Open(filepath.Join(entry, name))
		if err != nil {
			return err
		}
		defer f.Close()
		readInPages(f)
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
		age := time.Since(info.ModTime())
		stale := false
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
