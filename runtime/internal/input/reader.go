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
	c := startCall(call)
	if c.wait(ctx) {
		return c.value, c.err
	}
	go func() {
		<-c.done
		if c.err == nil {
			discard(c.value)
		}
	}()
	var zero T
	return zero, ctx.Err()
}

// blockingCall is a call that cannot be interrupted. Its results may be read once done is closed.
type blockingCall[T any] struct {
	done  chan struct{}
	value T
	err   error
}

func startCall[T any](call func() (T, error)) *blockingCall[T] {
	c := &blockingCall[T]{done: make(chan struct{})}
	go func() {
		defer close(c.done)
		c.value, c.err = call()
	}()
	return c
}

// wait reports whether the call has returned. It gives up soon after ctx ends.
func (c *blockingCall[T]) wait(ctx context.Context) bool {
	select {
	case <-c.done:
		return true
	case <-ctx.Done():
	}
	select {
	case <-c.done:
		return true
	case <-time.After(readGrace):
		return false
	}
}
