//go:build !unix

package mmdb

func allocate(size int) ([]byte, error) { return make([]byte, size), nil }

func free([]byte) {}
