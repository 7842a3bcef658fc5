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
		s.Problems.Lose(bytesUnread, s.queuedBytes(), "they were in the pipe of standard input")
	}
	return pushErr
}

// reader, once ctx has ended, gives what was in the pipe by then, and then ctx's error.
func (s *stdin) reader(ctx context.Context) io.Reader {
	var rest *io.LimitedReader
	return readerFunc(func(buffer []byte) (int, error) {
		if ctx.Err() == nil {
			return await(ctx, func() (int, error) { return s.Stdin.Read(buffer) }, func(int) {})
		}
		if rest == nil {
			rest = &io.LimitedReader{R: s.Stdin, N: s.queuedBytes()}
		}
		if rest.N == 0 {
			return 0, ctx.Err()
		}
		// The bytes are there, so this waits only if another process has taken them.
		grace, cancel := context.WithTimeout(context.Background(), heldBackSilence)
		defer cancel()
		n, err := await(grace, func() (int, error) { return rest.Read(buffer) }, func(int) {})
		if err != nil {
			return n, ctx.Err()
		}
		return n, nil
	})
}

// queuedBytes is zero for a redirected file, which keeps what is not read.
func (s *stdin) queuedBytes() int64 {
	file, ok := s.Stdin.(*os.File)
	if !ok {
		return 0
	}
	info, err := file.Stat()
	if err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
		return 0
	}
	return queuedBytes(file)
}
