package sandbox

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/wasmpipe/wasmpipe/runtime/internal/host/rewrite"
)

// wazero reads all of a module's native code into memory of its own, and copies its data twice more, though
// most of either is never used. So a mapped entry of the cache has both in files that are paged in on demand, and that
// processes share. wazero is given only the module's skeleton, whose code is then exchanged for the mapping.
const (
	codeFile    = "code"
	offsetsFile = "offsets.json"
	dataFile    = "data"
)

// nativeCode points at a compiled module's code, and at where each function starts in it.
type nativeCode struct {
	code    *[]byte
	offsets *[]int
}

// nativeCodeOf reads private fields, since wazero has no call for this. It finds none with wazero's interpreter.
// The module must not be linked yet, so that it is the only one of its engine.
func nativeCodeOf(m *Module) (_ nativeCode, isFound bool) {
	engine := reflect.ValueOf(m.compiled).Elem().FieldByName("compiledEngine").Elem().Elem()
	modules := engine.FieldByName("sortedCompiledModules")
	if !modules.IsValid() || modules.Len() != 1 {
		return nativeCode{}, false
	}
	module := modules.Index(0).Elem()
	return nativeCode{privateField[[]byte](module, "executable"), privateField[[]int](module, "functionOffsets")}, true
}

// privateField panics if the field has another type.
func privateField[T any](of reflect.Value, name string) *T {
	field := of.FieldByName(name)
	return reflect.NewAt(field.Type(), unsafe.Pointer(field.UnsafeAddr())).Interface().(*T)
}

func mapCode(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ|unix.PROT_EXEC, unix.MAP_PRIVATE)
}

// storeMapped makes a mapped entry of a draft in which m was compiled, and returns the skeleton for it.
// It returns none, and leaves the draft as it was, if code cannot be mapped, as on a noexec mount.
func storeMapped(draft string, m *Module, wasm []byte) ([]byte, error) {
	native, isFound := nativeCodeOf(m)
	if !isFound {
		return nil, nil
	}
	full := nativeFiles(draft)
	path := filepath.Join(draft, codeFile)
	if err := writeInPages(path, *native.code); err != nil {
		return nil, err
	}
	mapping, err := mapCode(path)
	if err != nil {
		return nil, os.Remove(path)
	}
	offsets, err := json.Marshal(*native.offsets)
	err = errors.Join(err, unix.Munmap(mapping), os.WriteFile(filepath.Join(draft, offsetsFile), offsets, 0o600))
	for _, name := range full {
		err = errors.Join(err, os.Remove(filepath.Join(draft, name)))
	}
	skeleton, data := rewrite.SplitData(rewrite.Skeleton(wasm), maxImageBytes)
	if data != nil {
		padding := make([]byte, -len(data)&(pageSize-1))
		err = errors.Join(err, writeInPages(filepath.Join(draft, dataFile), append(data, padding...)))
	}
	if err != nil {
		return nil, err
	}
	// wazero names the skeleton's native code by the kind of CPU, so that file says whom the entry suits.
	compiled, err := compileNative(skeleton, draft)
	if err != nil {
		return nil, err
	}
	compiled.Close()
	return skeleton, nil
}

// writeInPages writes small pieces, since Linux caches a large write as one unit, all of which a single fault would map.
func writeInPages(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	for piece := range slices.Chunk(content, 16<<10) {
		if _, err = file.Write(piece); err != nil {
			break
		}
	}
	return errors.Join(err, file.Close())
}

// readInPages turns off read-ahead for a file that will be mapped, since that too is cached in large units.
func readInPages(file *os.File) { _ = unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_RANDOM) }

// useMapped gives a skeleton the code and data of its entry, if that is a mapped one.
func (m *Module) useMapped(entry string) error {
	text, err := os.ReadFile(filepath.Join(entry, offsetsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var offsets []int
	if err := errors.Join(err, json.Unmarshal(text, &offsets)); err != nil {
		return err
	}
	native, isFound := nativeCodeOf(m)
	if !isFound || len(offsets) != len(*native.offsets) {
		return errors.New("its code does not suit this machine")
	}
	if err := m.image.open(filepath.Join(entry, dataFile)); err != nil {
		return err
	}
	mapping, err := mapCode(filepath.Join(entry, codeFile))
	if err != nil {
		return err
	}
	own := *native.code
	*native.code = mapping
	*native.offsets = offsets
	m.unmap = func() {
		*native.code = own // for wazero to free
		_ = unix.Munmap(mapping)
	}
	return nil
}
