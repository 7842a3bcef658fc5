//go:build !unix

package sandbox

// region is a buffer on the Go heap that doubles up to its limit.
type region struct {
	buffer []byte
	limit  int
}

func (r *region) reserve(limit int) error {
	r.buffer = []byte{}
	r.limit = limit
	return nil
}

func (r *region) grow(size int) ([]byte, error) {
	if size > len(r.buffer) {
		grown := make([]byte, max(size, min(2*len(r.buffer), r.limit)))
		copy(grown, r.buffer)
		r.buffer = grown
	}
	return r.buffer[:size:size], nil
}

func (r *region) release() { *r = region{} }
