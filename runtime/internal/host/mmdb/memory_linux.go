package mmdb

import "golang.org/x/sys/unix"

// allocate takes memory outside the Go heap, where the collector would let garbage grow to a database's size.
func allocate(size int) ([]byte, error) {
	memory, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err == nil {
		// A search jumps all over the file, so large pages spare it many translations of addresses.
		_ = unix.Madvise(memory, unix.MADV_HUGEPAGE)
	}
	return memory, err
}

func free(memory []byte) { _ = unix.Munmap(memory) }
