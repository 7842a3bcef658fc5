package datadir

import (
	"os"
	"path/filepath"
)

// ReplaceFile durably gives a file new content, so that a crash leaves either the old or the new. It makes the folders on the way.
func ReplaceFile(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := MkdirAll(dir); err != nil {
		return err
	}
	if err := WriteFile(path+".tmp", data); err != nil {
		return err
	}
	if err := os.Rename(path+".tmp", path); err != nil {
		return err
	}
	return SyncDir(dir)
}
