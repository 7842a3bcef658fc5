//go:build unix

package tail

import (
	"io/fs"
	"os"
	"syscall"
)

func idOf(_ string, info fs.FileInfo) fileID {
	stat := info.Sys().(*syscall.Stat_t)
	return fileID{uint64(stat.Dev), stat.Ino} //nolint:unconvert // its type depends on the system
}

// openShared does not wait, should a named pipe have taken the name.
func openShared(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}
