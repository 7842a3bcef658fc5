package tail

import (
	"io/fs"
	"os"
	"syscall"
)

// idOf falls back on the name for a file that cannot be opened.
func idOf(path string, _ fs.FileInfo) fileID {
	var info syscall.ByHandleFileInformation
	handle, err := createFile(path, 0)
	if err == nil {
		defer syscall.CloseHandle(handle)
		err = syscall.GetFileInformationByHandle(handle, &info)
	}
	if err != nil {
		return fileID{inode: uint64(checksum([]byte(path)))}
	}
	return fileID{uint64(info.VolumeSerialNumber), uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow)}
}

// openShared, unlike os.Open, lets others rename and delete the file.
func openShared(path string) (*os.File, error) {
	handle, err := createFile(path, syscall.GENERIC_READ)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}

func createFile(path string, access uint32) (syscall.Handle, error) {
	name, err := syscall.UTF16PtrFromString(path)
	if err != nil {
		return syscall.InvalidHandle, err
	}
	const share = syscall.FILE_SHARE_READ | syscall.FILE_SHARE_WRITE | syscall.FILE_SHARE_DELETE
	return syscall.CreateFile(name, access, share, nil, syscall.OPEN_EXISTING, syscall.FILE_ATTRIBUTE_NORMAL, 0)
}
