//go:build !linux

package mmdb

func allocate(size int) ([]byte, error) { return make([]byte, size), nil }

func free([]byte) {}
