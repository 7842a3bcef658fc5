package input

import (
	"context"
	"fmt"

	"github.com/wasmpipe/wasmpipe/abi"
	"github.com/wasmpipe/wasmpipe/runtime/internal/pipeline/record"
)

func stdinSchema() abi.Plugin {
	return abi.Plugin{Name: "stdin", Summary: "Reads standard input until it ends."}
}

type stdin struct{ base }

func newStdin(b base) (record.Input, error) { return &stdin{b}, nil }

func (s *stdin) Run(ctx context.Context, sink record.Sink) error {
	r := stoppableReader{ctx: ctx, r: s.Stdin, mayBlock: true}
	readErr, pushErr := s.pump(ctx, r, make([]byte, readSize), s.source("", false), sink)
	if readErr != nil {
		return fmt.Errorf("reading standard input: %w", readErr)
	}
	return pushErr
}
