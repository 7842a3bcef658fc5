//go:build unix

package datadir

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// create opens a new file. The flags include O_EXCL, so it is never one that a link leads to.
func create(path string, flag int) (*os.File, error) {
	if os.Geteuid() != 0 {
		return os.OpenFile(path, flag, fileMode)
	}
	return createAsRoot(path, func(folder *os.Root, name string) (*os.File, error) {
		return folder.OpenFile(name, flag, fileMode)
	})
}

func mkdir(path string) error {
	if os.Geteuid() != 0 {
		return os.Mkdir(path, folderMode)
	}
	made, err := createAsRoot(path, func(folder *os.Root, name string) (*os.File, error) {
		if err := folder.Mkdir(name, folderMode); err != nil {
			return nil, err
		}
		return folder.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	})
	if err != nil {
		return err
	}
	return made.Close()
}

// createAsRoot gives what open creates to the owner of its folder. It works on open
// files, not names, so that a rename meanwhile cannot make it give away something else.
func createAsRoot(path string, open func(folder *os.Root, name string) (*os.File, error)) (*os.File, error) {
	folder, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	info, err := folder.Stat(".")
	if err != nil {
		return nil, err
	}
	f, err := open(folder, filepath.Base(path))
	if err != nil {
		return nil, fmt.Errorf("in %s: %w", folder.Name(), err)
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); ok && owner.Uid != 0 {
		// Root may be refused this, in a container or on NFS, and can still use the file.
		_ = f.Chown(int(owner.Uid), int(owner.Gid))
	}
	return f, nil
}
