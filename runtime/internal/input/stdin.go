package input

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

func stdinSchema() abi.Plugin {
	return abi.Plugin{Name: "stdin", Summary: "Reads standard input until it ends."}
}

type stdin struct{ base }

func newStdin(b base) (record.Input, error) { return &stdin{b}, nil }

func (s *stdin) Run(ctx context.Context, sink record.Sink) error {
	readErr, pushErr := s.pump(ctx, s.reader(ctx), make([]byte, readSize), s.source("", false), sink)
	if readErr != nil {
		return fmt.Errorf("reading standard input: %w", readErr)
	}
	if pushErr != nil {
		s.Problems.Lose(bytesUnread, s.Stdin.queuedBytes(), "they were in the pipe of standard input")
	}
	return pushErr
}

// reader, once ctx has ended, gives what was in the pipe by then, and then ctx's error.
func (s *stdin) reader(ctx context.Context) io.Reader {
	var rest *io.LimitedReader
	return readerFunc(func(buffer []byte) (int, error) {
		if ctx.Err() == nil || s.Stdin.pending != nil {
			return s.Stdin.read(ctx, buffer)
		}
		if rest == nil {
			rest = &io.LimitedReader{R: readerFunc(s.Stdin.readQueued), N: s.Stdin.queuedBytes()}
		}
		n, err := rest.Read(buffer)
		if err != nil {
			return n, ctx.Err()
		}
		return n, nil
	})
}

// Stdin is the process's standard input, which one input at a time may read. A read of it cannot be
// interrupted, so one that an input leaves behind at a reload goes to the next input.
type Stdin struct {
	source  io.Reader
	pending *blockingCall[[]byte]
}

// NewStdin returns the standard input that reads source.
func NewStdin(source io.Reader) *Stdin { return &Stdin{source: source} }

// read gives up soon after ctx ends. The buffer must not be used after that, and that of the next read must be no smaller.
func (s *Stdin) read(ctx context.Context, buffer []byte) (int, error) {
	if s.pending == nil {
		s.pending = startCall(func() ([]byte, error) {
			n, err := s.source.Read(buffer)
			return buffer[:n], err
		})
	}
	call := s.pending
	if !call.wait(ctx) {
		return 0, ctx.Err()
	}
	s.pending = nil
	return copy(buffer, call.value), call.err
}

// readQueued is for bytes that are in the pipe, so it waits only if another process has taken them.
func (s *Stdin) readQueued(buffer []byte) (int, error) {
	grace, cancel := context.WithTimeout(context.Background(), heldBackSilence)
	defer cancel()
	return s.read(grace, buffer)
}

// queuedBytes is zero for a redirected file, which keeps what is not read.
func (s *Stdin) queuedBytes() int64 {
	file, ok := s.source.(*os.File)
	if !ok {
		return 0
	}
	info, err := file.Stat()
	if err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
		return 0
	}
	return queuedBytes(file)
}
