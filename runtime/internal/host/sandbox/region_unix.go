//go:build unix

package sandbox

import "golang.org/x/sys/unix"

// region is address space outside the Go heap. Growing copies nothing, and
// only the pages that the guest touches take memory.
type region struct {
	mapping []byte
	usable  int
	// mapped is how much of its start is a private mapping of the module's image.
	mapped int
}

func (r *region) reserve(limit int) (err error) {
	r.mapping, err = unix.Mmap(-1, 0, limit, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	return err
}

func (r *region) grow(size int) ([]byte, error) {
	if size > r.usable {
		if err := unix.Mprotect(r.mapping[r.usable:size], unix.PROT_READ|unix.PROT_WRITE); err != nil {
			return nil, err
		}
		r.usable = size
	}
	return r.mapping[:size:size], nil
}

func (r *region) release() {
	if r.mapping != nil {
		_ = unix.Munmap(r.mapping)
	}
	*r = region{}
}
