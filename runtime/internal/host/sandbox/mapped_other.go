//go:build !linux

package sandbox

import "os"

// Only Linux has mapped entries of the cache.
func storeMapped(string, *Module, []byte) ([]byte, error) { return nil, nil }

func (*Module) useMapped(string) error { return nil }

func readInPages(*os.File) {}
