package input

import (
	"context"
	"io"
	"time"
)

// readGrace lets a read that is under way at shutdown hand over what it took from a pipe.
const readGrace = 50 * time.Millisecond

type readerFunc func([]byte) (int, error)

func (read readerFunc) Read(buffer []byte) (int, error) { return read(buffer) }

// stoppableReader fails with its context's error once that has ended. If r may
// block, a read can be left behind, so its buffer must not be used after that error.
type stoppableReader struct {
	ctx      context.Context
	r        io.Reader
	mayBlock bool
}

func (s stoppableReader) Read(buffer []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	if !s.mayBlock {
		return s.r.Read(buffer)
	}
	return await(s.ctx, func() (int, error) { return s.r.Read(buffer) }, func(int) {})
}

// await returns the result of a call that cannot be interrupted, or gives up
// soon after ctx ends. A success that comes too late goes to discard.
func await[T any](ctx context.Context, call func() (T, error), discard func(T)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done, abandoned := make(chan result), make(chan struct{})
	go func() {
		value, err := call()
		select {
		case done <- result{value, err}:
		case <-abandoned:
			if err == nil {
				discard(value)
			}
		}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
	}
	select {
	case r := <-done:
		return r.value, r.err
	case <-time.After(readGrace):
		close(abandoned)
		var zero T
		return zero, ctx.Err()
	}
}
