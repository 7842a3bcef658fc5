package input

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

const (
	// readSize is small enough for a read to stay in cache until the queue has copied it.
	readSize = 64 << 10
	// readGrace lets a read that is under way at shutdown hand over what it took from a pipe.
	readGrace = 50 * time.Millisecond
)

// pump frames r into sink until r or ctx ends. A failure of r costs only this
// stream, and one of sink costs all, so they are returned apart.
func (b *base) pump(ctx context.Context, r io.Reader, buffer []byte, source *record.Source, sink record.Sink) (readErr, pushErr error) {
	decoder := b.decoding.NewDecoder(source, sink.Push)
	flusher := idleFlusher{decoder: decoder}
	var n int
	read := func() { n, readErr = r.Read(buffer) }
	for readErr == nil {
		if source.Replayable {
			read() // a slow disk is no end of an event
		} else if err := flusher.during(read); err != nil {
			return nil, err
		}
		if err := decoder.Decode(buffer[:n]); err != nil {
			return nil, err
		}
		if readErr == nil && source.Replayable {
			// A decompressor can go on for megabytes without reading.
			readErr = ctx.Err()
		}
	}
	switch {
	case errors.Is(readErr, io.EOF):
		return nil, decoder.Finish()
	case !errors.Is(readErr, ctx.Err()):
		return readErr, decoder.Finish()
	case source.Replayable:
		// Half a line is no event while the source still has the whole of it.
		return nil, decoder.Flush()
	}
	return nil, decoder.Interrupt()
}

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
