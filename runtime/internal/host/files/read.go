package files

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/wasmpipe/wasmpipe/runtime/internal/host/grant"
)

// open never waits, as opening a named pipe otherwise would.
func open(place grant.Place, flag int) (*os.File, error) {
	flag |= syscall.O_NONBLOCK
	if place.Inner == "" {
		return os.OpenFile(place.Base, flag, fileMode)
	}
	return inRoot(place, func(root *os.Root, name string) (*os.File, error) { return root.OpenFile(name, flag, fileMode) })
}

// inRoot calls do with the place's name in its granted folder. os.Root refuses a link that is absolute or passes
// outside, even if it ends inside. So after a failure, do gets the link's target, which the root still confines.
func inRoot[T any](place grant.Place, do func(root *os.Root, name string) (T, error)) (result T, err error) {
	root, err := os.OpenRoot(place.Base)
	if err != nil {
		return result, err
	}
	defer root.Close()
	if result, err = do(root, place.Inner); err == nil {
		return result, nil
	}
	target, relErr := filepath.Rel(resolve(place.Base), resolve(place.Path()))
	if relErr != nil || target == place.Inner || !filepath.IsLocal(target) {
		return result, err
	}
	return do(root, target)
}

// folderFS is a granted folder, or one inside it, in which links are followed as by open.
type folderFS grant.Place

func (f folderFS) place(name string) grant.Place {
	return grant.Place{Base: f.Base, Inner: filepath.Join(f.Inner, name)}
}

func (f folderFS) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) {
		return nil, fs.ErrInvalid
	}
	return open(f.place(name), os.O_RDONLY)
}

func (f folderFS) Stat(name string) (fs.FileInfo, error) {
	if !fs.ValidPath(name) {
		return nil, fs.ErrInvalid
	}
	return inRoot(f.place(name), (*os.Root).Stat)
}

func openRegular(place grant.Place) (file *os.File, size int64, err error) {
	file, err = open(place, os.O_RDONLY)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file", place.Path())
	}
	if err != nil {
		file.Close()
		return nil, 0, err
	}
	return file, info.Size(), nil
}

// Digest returns the SHA-256 of a regular file.
func Digest(place grant.Place) ([sha256.Size]byte, error) {
	file, size, err := openRegular(place)
	if err != nil {
		return [sha256.Size]byte{}, err
	}
	defer file.Close()
	digest := sha256.New()
	_, err = io.Copy(digest, io.LimitReader(file, size))
	return [sha256.Size]byte(digest.Sum(nil)), err
}

// Read returns a regular file of at most limit bytes.
func Read(place grant.Place, limit int64) ([]byte, error) {
	file, size, err := openRegular(place)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if size > limit {
		return nil, fmt.Errorf("%s is larger than the %d bytes that the plugin's memory limit allows", place.Path(), limit)
	}
	return io.ReadAll(io.LimitReader(file, limit))
}

// ReadFull fills data from the start of a regular file.
func ReadFull(place grant.Place, data []byte) error {
	file, _, err := openRegular(place)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.ReadFull(file, data)
	return err
}

// List returns, sorted, the files in a folder whose names match glob, or the place itself if it is a file.
func List(place grant.Place, glob string) ([]string, error) {
	folder, err := open(place, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	info, err := folder.Stat()
	folder.Close()
	if err != nil || !info.IsDir() {
		return []string{place.Path()}, err
	}
	names, err := fs.Glob(folderFS(place), glob)
	var paths []string
	for _, name := range names {
		if info, err := folderFS(place).Stat(name); err != nil || !info.IsDir() {
			paths = append(paths, filepath.Join(place.Path(), name))
		}
	}
	return paths, err
}

// Stat describes a file, following links as Read does.
func Stat(place grant.Place) (fs.FileInfo, error) {
	file, err := open(place, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Stat()
}
