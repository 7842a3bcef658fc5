//go:build !linux

package limits

// ReleaseFilePages does nothing here. See the version for Linux.
func ReleaseFilePages() {}
